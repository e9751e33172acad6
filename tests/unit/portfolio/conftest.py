from tests.support.model_rig import rig  # noqa: F401
from tests.support.portfolio import owner  # noqa: F401
