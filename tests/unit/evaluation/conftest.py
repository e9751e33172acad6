from tests.support.model_rig import rig  # noqa: F401
