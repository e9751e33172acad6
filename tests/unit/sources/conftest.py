from tests.support.live import live  # noqa: F401
