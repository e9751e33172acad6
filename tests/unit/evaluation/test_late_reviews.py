"""What formulas are given of the stored nights."""

from datetime import timedelta

import pytest
from tests.support.model_rig import DAY

from meigara.rotation.nights import nights_as_known, stored_nights


@pytest.mark.parametrize(("hours_late", "usable"), [(0, 2), (96, 0)])
def test_returns_are_not_measured_by_a_review_bought_after_the_next_open(rig, hours_late, usable):
    rig.choose(2)
    rig.time.now += timedelta(hours=hours_late)
    rig.night()

    def count(nights):
        return rig.at_context(lambda context: nights(context)(DAY, DAY).height)

    assert (count(stored_nights), count(nights_as_known)) == (2, usable)
