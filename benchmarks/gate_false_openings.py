"""How often the gate's test passes on pure noise, when it is looked at every night.

    python -m benchmarks.gate_false_openings [HISTORIES]

The whole gate needs every other line to pass on the same night, so it opens no more often.
"""

import sys

from scipy.stats import binomtest
from tests.support.no_skill import ever_passes, ic_gaps

from meigara.progress import progress

LIMIT = 0.07


def main(histories: int = 2000) -> int:
    """Print the share of false openings, and fail if its upper bound is not under the limit."""
    openings = 0
    with progress("No-skill histories", histories) as advance:
        for seed in range(histories):
            openings += ever_passes(ic_gaps(seed))
            advance(1)
    bound = binomtest(openings, histories, alternative="less").proportion_ci(0.95).high
    print(f"{openings} of {histories} three-year histories passed: {openings / histories:.1%}")
    print(f"95% upper bound (Clopper-Pearson): {bound:.1%}; it must be under {LIMIT:.0%}")
    return 0 if bound < LIMIT else 1


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
