from tests.support.reports import mornings, reviews  # noqa: F401
