from tests.support.portfolio import owner  # noqa: F401
