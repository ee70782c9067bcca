import pytest

from markovgen.learning.device import one_thread


@pytest.fixture(autouse=True, scope="module")
def on_one_thread():
    """As in a run. On networks this small, further threads would only spin."""
    with one_thread():
        yield
