"""Nights run on a damaged workspace: python -m benchmarks.damage [TRIALS]

Each kind of file meets each harm in turn, at a seeded file and place. Any broken promise is an
AssertionError.
"""

import random
import sys
import tempfile
from collections import Counter
from itertools import cycle, islice, product
from pathlib import Path

from tests.support.damage import HARMS, KINDS, Damage

from meigara.progress import progress


def damage_nights(scratch, count):
    """Run `count` trials, and print how each kind ended."""
    damage, draw, endings = Damage(scratch), random.Random(0), Counter()
    with progress("Trials", count) as advance:
        for harm, kind in islice(cycle(product(HARMS, KINDS)), count):
            endings[kind, damage.trial(kind, harm, draw)] += 1
            advance(1)
    print("| File | Right result at once | Refused, and right after the named mend |")
    print("|---|---|---|")
    for kind in KINDS:
        print(f"| {kind} | {endings[kind, 'right']} | {endings[kind, 'refused']} |")
    print(f"{count} trials: no wrong result, and no sound file deleted.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        damage_nights(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 300)
