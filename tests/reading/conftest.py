import pytest

from markovgen.reading import read_series
from simulators.errors import InputError


@pytest.fixture
def write(tmp_path):
    def written(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return written


@pytest.fixture
def read(write):
    return lambda content, columns=None, **options: read_series(write(content), columns, **options)


@pytest.fixture
def refused(read):
    """The one line with which a file is refused."""

    def message(content, columns=None, **options):
        with pytest.raises(InputError) as caught:
            read(content, columns, **options)
        assert str(caught.value).isprintable()
        return str(caught.value)

    return message
