import threading

import pytest

from simulators.threads import map_threads


def test_outputs_keep_the_items_order_when_the_first_ends_last():
    others_done = threading.Event()

    def square(item):
        if item == 0:
            assert others_done.wait(30)
        if item == 4:
            others_done.set()
        return item * item

    assert map_threads(square, range(5), 2) == [0, 1, 4, 9, 16]


@pytest.mark.parametrize("error", [ValueError("no"), SystemExit(3), StopIteration()])
def test_an_error_is_raised_while_another_item_still_runs(error):
    release, ended = threading.Event(), []

    def work(item):
        if item:
            raise error
        ended.append(release.wait(30))

    with pytest.raises(type(error)) as caught:
        map_threads(work, range(2), 2)
    assert (caught.value, ended) == (error, [])
    release.set()
