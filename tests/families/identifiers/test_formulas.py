import numpy as np
import pytest

from synth_eval_spark.families.identifiers.formulas import Sighting, Tally, identifier_risk
from synth_eval_spark.values.cells import CategoryCells
from synth_eval_spark.values.columns import Column

COLUMN = Column("id", "identifier", "text", CategoryCells(np.arange(0)), np.array([4000, 0]), identifies=True)
# Decoys, values with a digit, and values as short as row numbers.
SPARSE, SEQUENCE, FROM_A_MILLION, NAMES = (36_000, 4000, 0), (10, 4000, 4000), (10, 4000, 0), (0, 0, 0)


def outcome(space, real, holdout, decoys, use_holdout=True, digits_only=False, shared=0):
    tallies = Tally(real, 4000), Tally(holdout, 1000), Tally(decoys, space[0]), Tally(shared, shared)
    scores = identifier_risk(COLUMN, [Sighting("ref", digits_only, *tallies, *space[1:])], use_holdout, 1)
    return (
        "chance" if not scores else "unsure" if scores[0].value is None else "leak" if scores[0].low > 0 else "chance"
    )


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ((SPARSE, 0, 0, 0), "chance"),
        ((SPARSE, 5, 0, 0), "leak"),
        ((SPARSE, 5, 0, 0, False), "leak"),
        ((SPARSE, 40, 9, 370), "chance"),  # A crowded range of numbers.
        ((SPARSE, 40, 9, 0), "chance"),  # A check digit, which decoys lack.
        ((SPARSE, 3200, 800, 0), "leak"),  # The generator saw the holdout.
        ((SEQUENCE, 3200, 800, 5), "chance"),  # Row numbers, given out before the split.
        ((SPARSE, 9, 1, 0, True, False, 1), "leak"),  # One of the matches is a placeholder.
        ((FROM_A_MILLION, 4000, 1000, 0), "unsure"),
        ((SEQUENCE, 4000, 0, 0), "unsure"),
        ((SEQUENCE, 30, 0, 0), "unsure"),
        ((SEQUENCE, 4000, 0, 0, True, True), "chance"),  # The same counter after another prefix.
        ((NAMES, 30, 8, 0), "chance"),
        ((NAMES, 200, 8, 0), "leak"),
        ((NAMES, 3200, 800, 0), "leak"),
        ((NAMES, 200, 0, 0, False), "unsure"),
    ],
)
def test_matches_are_weighed_against_what_the_controls_show(arguments, expected):
    assert outcome(*arguments) == expected


def test_chance_alone_is_seldom_called_a_leak():
    rng = np.random.default_rng(0)
    rates = 10 ** rng.uniform(-5, -1.5, 600)
    outcomes = [outcome(SPARSE, *rng.binomial([4000, 1000, 36_000], rate)) for rate in rates]
    assert set(outcomes) == {"chance"}


def test_a_few_matches_are_shown_although_other_columns_have_none():
    controls = Tally(0, 1000), Tally(0, 36_000), Tally(0, 0), 4000, 0
    sightings = [Sighting(name, False, Tally(found, 4000), *controls) for name, found in (("ref", 2), ("other", 0))]
    (score,) = identifier_risk(COLUMN, sightings, True, 1)
    assert (score.detail, score.high) == ("ref", 2 / 4000)
