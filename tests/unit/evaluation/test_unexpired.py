from tests.support.learning import Study

from meigara.evaluation.standing import admit
from meigara.evaluation.unexpired import Unexpired


def test_rows_kept_in_memory_follow_what_is_added_admitted_and_expired(home, store):
    study = Study(home, store, stocks=2, days=5)
    days, unexpired = study.days, Unexpired(store, "jp", "rules")

    def counted(day):
        admit(store, "jp", "rules", day, known_by=day)
        return dict(unexpired.valid(day).select("code", "business_score").rows())

    study.evaluate(days[0], {"1000": 10})
    study.evaluate(days[0], {"1001": 20}, known_from=days[2])
    assert counted(days[0]) == {"1000": 10}
    study.evaluate(days[1], {"1000": 30}, expires_on=days[3])
    assert counted(days[1]) == {"1000": 30}
    assert unexpired.valid(days[1], with_tonight=False)["business_score"].to_list() == [10]
    assert unexpired.known(days[1])["code"].to_list() == ["1000"]
    assert counted(days[2]) == {"1000": 30, "1001": 20}
    # The older one counts again, since it was given longer.
    assert counted(days[3]) == {"1000": 10, "1001": 20}
