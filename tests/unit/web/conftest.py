from tests.support.dashboard import scene  # noqa: F401
