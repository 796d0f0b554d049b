import pytest

from synth_eval_spark import InputError
from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.config.people import of_table

STAYS = {"real": "stays", "synthetic": "made stays"}
LINKED = {"real": "people", "synthetic": "made people", "person": "id", "linked": {"stays": STAYS}}


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"person": None}, "`linked` needs `person`"),
        ({"order": "day"}, "Give `order` in each linked table"),
        ({"linked": {"stays": STAYS | {"linked": {"tests": STAYS}}}}, "Only one level"),
        ({"linked": {"a.b": STAYS}}, "without a dot"),
        ({"synthetic": {"a": "a", "b": "b"}}, "one table for each candidate"),
        ({"holdout": "others"}, "or neither"),
        ({"by": "stays.ward"}, "a column of the main table"),
        ({"quasi_identifiers": ["ID"]}, "only groups rows"),
        ({"person": ["home", "id"], "by": "home", "sensitive": ["id"]}, "only groups rows"),
        ({"person": ["id", "ID"]}, "a column twice"),
        ({"person": {"id": 1}}, "a list of names"),
        ({"linked": {f"table {number}": STAYS for number in range(21)}}, "at most 20"),
    ],
)
def test_options_that_disagree_are_refused_before_any_table_is_read(changed, message):
    with pytest.raises(InputError, match=message):
        parse_settings(LINKED | changed)


def test_each_table_sees_its_own_columns_and_rules():
    rules = {"cheap": "stays.cost < 5 or 'stays.cost' = ''", "adult": "age > 17"}
    settings = parse_settings(LINKED | {"sensitive": ["age", "Stays.ward"], "rules": rules})
    main, stays = of_table(settings, None), of_table(settings, "stays")
    assert (main.sensitive, main.rules) == (("age",), {"adult": "age > 17"})
    assert (stays.sensitive, stays.rules) == (("Stays.ward",), {"cheap": "`stays.cost` < 5 or 'stays.cost' = ''"})
    assert (stays.real, stays.person) == ("stays", "stays.id")


def test_a_run_without_a_person_records_nothing_about_people():
    recorded = parse_settings({"real": "a", "synthetic": "b"}).recorded()
    assert not {"person", "order", "linked"} & set(recorded) and "histories" not in recorded["only"]
