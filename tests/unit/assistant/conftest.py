from tests.support.assistant import agent, home, world  # noqa: F401
