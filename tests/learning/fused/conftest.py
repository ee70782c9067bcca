import pytest

from markovgen.learning.fused import build


@pytest.fixture(autouse=True)
def needs_a_compiler():
    try:
        build.compiler_program()
    except build.Unavailable as reason:
        pytest.skip(str(reason))
