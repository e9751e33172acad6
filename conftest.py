"""What must be set before any library is imported. The fixtures are in `tests/conftest.py`."""

import os

# The tests' tables are tiny, and each core has a worker: more threads would only wait in a spin.
for name in ("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(name, "1")
