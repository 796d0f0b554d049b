"""Sum up one bucket: take in what the other tables offer, and then look up real's people a few at a time."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from synth_eval_spark.arrays import Array, Floats, Ints, positions
from synth_eval_spark.engine.shuffle.buckets import gathered
from synth_eval_spark.families.disclosure.kernel import POPULATION, REAL_SOURCE
from synth_eval_spark.families.disclosure.offers import Offer, Secret, Totals
from synth_eval_spark.model.summary import Key, Partial

_SECRETS_FOR_A_LESSON = 20  # A match teaches something if it does so for one in so many secrets.

SEEN: Key[float] = Key("real rows")
PEOPLE: Key[float] = Key("people in the population")
COVERED: Key[float] = Key("real rows whose class is as large in the population")
# These are by source. See `formulas.Sums`.
CORRECT: Key[Floats] = Key("correct")
CERTAIN: Key[Floats] = Key("certain")
BY_SAMPLE: Key[float] = Key("learnt, by the sample")
BY_POPULATION: Key[float] = Key("learnt, by the population")


def _secrets_in(records: Array) -> Iterator[tuple[Ints, Ints, Floats]]:
    classes = records["class"].copy()
    for keys, numbers in zip(records["keys"].T, records["numbers"].T, strict=True):
        yield classes, keys.copy(), numbers.copy()


class _Teacher:
    """One other table's classes in the bucket."""

    def __init__(self, source: int, secrets: list[Secret]) -> None:
        self.source, self.classes, self.offers = source, Totals(), list(map(Offer, secrets))
        self.learners, self.correct, self.certain = Totals(), np.zeros(len(secrets)), np.zeros(len(secrets))

    def take_in(self, records: Array) -> None:
        if len(own := records[records["source"] == self.source]):
            self.classes.add(own["class"], own["rows"])
            for offer, secret in zip(self.offers, _secrets_in(own), strict=True):
                offer.add(*secret, own["rows"])

    def teach(self, real: Array) -> None:
        places = positions(real["class"].copy(), self.classes.ids, -1)
        real, offered = real[places >= 0], self.classes.rows[places[places >= 0]]
        rows, taught = real["rows"], np.zeros(len(real))
        for number, (offer, secret) in enumerate(zip(self.offers, _secrets_in(real), strict=True)):
            same, teaches = offer.matched(*secret)
            self.correct[number] += (rows * same / offered).sum()
            self.certain[number] += rows[same == offered].sum()
            taught += teaches
        learns = taught * _SECRETS_FOR_A_LESSON >= len(self.offers)
        self.learners.add(real["class"][learns], rows[learns])

    def sums(self, sizes: Totals, people: Totals) -> Iterator[Partial]:
        in_real, in_population = sizes.of(self.learners.ids), people.of(self.learners.ids)
        yield CORRECT.at(self.source).holding(self.correct)
        yield CERTAIN.at(self.source).holding(self.certain)
        yield BY_SAMPLE.at(self.source).holding((self.learners.rows / in_real).sum())
        yield BY_POPULATION.at(self.source).holding((self.learners.rows / np.maximum(in_real, in_population)).sum())


@dataclass(frozen=True)
class Lessons:
    secrets: list[Secret]
    others: int  # Tables, beside real and the population.

    def __call__(self, parts: Iterable[Array]) -> Iterator[Partial]:
        teachers = [_Teacher(source, self.secrets) for source in range(1, self.others + 1)]
        sizes, people = Totals(), Totals()
        for is_real, own in groupby(parts, lambda records: records["source"][0] == REAL_SOURCE):
            if len(sizes.ids):  # Those people would have been spared what these rows teach.
                raise RuntimeError("The engine did not keep the order of a bucket's records.")
            for records in gathered(own):
                counted = records if is_real else records[records["source"] == POPULATION]
                (sizes if is_real else people).add(counted["class"], counted["rows"])
                for teacher in teachers:
                    (teacher.teach if is_real else teacher.take_in)(records)
        yield SEEN.holding(sizes.rows.sum())
        yield PEOPLE.holding(people.rows.sum())
        yield COVERED.holding(sizes.rows[people.of(sizes.ids) >= sizes.rows].sum())
        for teacher in teachers:
            yield from teacher.sums(sizes, people)
