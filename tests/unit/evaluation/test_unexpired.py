from tests.support.learning import Study

from meigara.evaluation.standing import admit
from meigara.evaluation.unexpired import Unexpired


def test_rows_kept_in_memory_follow_what_is_added_admitted_and_expired(home, store):
    study = Study(home, store, stocks=2, days=5)
    days, unexpired = study.days, Unexpired(store, "jp", "rules")

    def counted(day):
        admit(store, "jp", "rules", day, known_by=day)
        return {code: each.business_score for code, each in unexpired.valid(day).items()}

    study.evaluate(days[0], {"1000": 10})
    study.evaluate(days[0], {"1001": 20}, known_from=days[2])
    assert counted(days[0]) == {"1000": 10}
    study.evaluate(days[1], {"1000": 30}, expires_on=days[3])
    assert counted(days[1]) == {"1000": 30}
    assert [each.business_score for each in unexpired.before_tonight(days[1]).values()] == [10]
    assert list(unexpired.known(days[1])) == ["1000"]
    assert counted(days[2]) == {"1000": 30, "1001": 20}
    # The older one counts again, since it was given longer.
    assert counted(days[3]) == {"1000": 10, "1001": 20}
