"""`python -m meigara`."""

from meigara.cli import main

main()
