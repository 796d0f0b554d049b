"""What the attacker made of the people whom it was asked about. None of it is a row of a table."""

from dataclasses import dataclass, field

from synth_eval_spark.arrays import Ints
from synth_eval_spark.families.audit.cause.blame import Blame


@dataclass(frozen=True)
class Ranked:
    """The targets, in the order in which the attacker would name them. Ties are already broken, by a hash.

    The targets are a simple random sample of real's people and one of the holdout's, or all of them. People with equal
    rows can't be told apart, so they share an entry.
    """

    real: Ints  # For each entry, how many of its people are real's.
    holdout: Ints
    subgroup: Ints  # Its group of `by`, or 0.


@dataclass(frozen=True)
class Attack:
    """On one candidate."""

    alone: Ranked
    together: Ranked | None = None  # With the earlier releases, if there are any.
    earlier: Ranked | None = None  # Those, without the candidate.
    by_sign: dict[str, Ranked] = field(default_factory=dict)  # What each kind of sign gives by itself, unweighed.
    with_the_holdouts_values: tuple[str, ...] = ()  # Columns which show that the generator saw the holdout too.
    blame: Blame | None = None
    columns: tuple[str, ...] = ()  # By place: the user's column, of which a table of people has several summaries.
