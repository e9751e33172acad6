"""How long companies' reporting periods are, and how far their dates may stray."""

from datetime import timedelta

QUARTER_DAYS = 365.25 / 4
# Two dates this close name the same end of a period. A 52- or 53-week year ends on another day
# each year, and a source may give a month's end for a year that ends on the 20th.
PERIOD_END_SLACK = timedelta(days=14)
# A split that takes effect the day after a period ends goes ex a few days before that end.
SETTLEMENT = timedelta(days=7)
