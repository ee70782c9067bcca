from tests.learning.conftest import on_one_thread  # noqa: F401
