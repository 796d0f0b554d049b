"""Learn how to weigh the signs on some of the people, and rank the others by them.

The weights see which side people are on, so no one is ranked by weights that saw them: each fold is ranked by a model
of the other folds. The model is a logistic regression. A sign gets room in it only as far as it tells the sides apart
by itself, since a holdout of a thousand can't fit hundreds of weights.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from synth_eval_spark.arrays import Array, Floats, Ints
from synth_eval_spark.families.audit.signs.evidence import Signs

FOLDS = 5
_BROAD_ENOUGH, _NARROW_ENOUGH = 1.4, 2.5  # Standard errors. There are many narrow signs, so chance favours some.
_THE_WRONG_WAY = 3.0
_MOST_BROAD, _MOST_NARROW = 60, 20
_ROOM = 0.1  # A weight's prior variance, over the square of what the sign would get by itself.
_FRONT, _PLAIN_LEAK = 0.45, 10.0  # The share that is ranked again, if a sign is so many standard errors strong.
_STEPS = 5  # Of Newton's method.
_TOP = 0.12  # The share of the targets who are in a sign's tail.
_HUNCH = 1e-3  # What each tail counts for before anything is learnt.
_WITH_A_TAIL = ("likeness", "distance", "linkage")


@dataclass(frozen=True)
class Sides:
    """For each target, which may stand for several people with equal rows."""

    real: Ints
    holdout: Ints
    folds: Ints


def likelihoods(signs: Signs, sides: Sides) -> Floats:
    """For each target: the higher, the likelier that it is real's."""
    tails = [tail(sign) for (kind, _), sign in signs.broad.items() if kind in _WITH_A_TAIL]
    broad = np.array([*signs.broad.values(), *tails], np.float32)
    scores = _HUNCH * np.sum(tails, axis=0, dtype=np.float64) + np.zeros(len(sides.folds))
    people = (sides.real + sides.holdout).astype(np.float32)
    is_taught = sides.folds != np.arange(FOLDS)[:, None]
    shares = (is_taught @ sides.real + 0.5) / (is_taught @ people + 1)
    surplus = (is_taught * (sides.real - shares[:, None] * people)).astype(np.float32)
    information = (is_taught @ people + 1) * shares * (1 - shares)
    groups = [
        (_Screened.of([broad], people, surplus, information), _BROAD_ENOUGH, _MOST_BROAD),
        (_Screened.of(signs.narrow, people, surplus, information), _NARROW_ENOUGH, _MOST_NARROW),
    ]
    for fold, taught in enumerate(is_taught):
        chosen = [each for screened, enough, most in groups for each in screened.best(fold, enough, most)]
        if chosen:
            table, rooms = np.array([sign for sign, _ in chosen]), np.array([room for _, room in chosen])
            lesson = _Lesson(table, sides.real * taught, people * taught, rooms / information[fold])
            own = lesson.scores(np.zeros_like(people))
            scores[~taught] += (lesson.with_the_front_again(own) if rooms.max() > _ROOM * _PLAIN_LEAK**2 else own)[
                ~taught
            ]
    return scores


def strengths(matrices: list[Array], sides: Sides) -> Floats:
    """For each sign, by how many standard errors it is higher for real's people, over all the targets."""
    people = (sides.real + sides.holdout).astype(np.float32)
    share = sides.real.sum() / people.sum()
    surplus, information = (sides.real - share * people).astype(np.float32), people.sum() * share * (1 - share)
    return _Screened.of(matrices, people, surplus[None], np.array([information])).strengths[:, 0]


def tail(sign: Array) -> Array:
    """0 for most targets, and rising with the log of the rank for the first few: a leak of a few people is there."""
    top = np.sort(sign)[-max(int(_TOP * len(sign)), 1) :]
    own, is_in = np.zeros(len(sign), np.float32), sign > top[0]
    own[is_in] = np.log(len(top) / (len(top) - np.searchsorted(top, sign[is_in])))
    return own


@dataclass(frozen=True)
class _Screened:
    signs: list[Array]
    means: Floats
    spreads: Floats
    strengths: Floats  # For each sign and fold: by how many standard errors real is higher, outside that fold.

    @classmethod
    def of(cls, matrices: list[Array], people: Array, surplus: Array, information: Floats) -> "_Screened":
        shares = people / people.sum()
        means = np.concatenate([np.zeros(0), *(each @ shares for each in matrices)])
        squares = np.concatenate([np.zeros(0), *(np.einsum("st,st,t->s", each, each, shares) for each in matrices)])
        # Rounding leaves a little spread in a sign that is the same for everyone.
        spreads = np.where(squares - means**2 > 1e-4 * squares, np.sqrt(np.abs(squares - means**2)), np.inf)
        gaps = np.concatenate([np.zeros((0, len(surplus))), *(each @ surplus.T for each in matrices)])
        strengths = (gaps - np.outer(means, surplus.sum(axis=1))) / np.outer(spreads, np.sqrt(information))
        return cls([sign for each in matrices for sign in each], means, spreads, strengths)

    def best(self, fold: int, enough: float, most: int) -> Iterator[tuple[Array, float]]:
        """Each standardised, with the room for its weight."""
        # Real's people can stand out by being lower too, as when rows that were like them have been deleted.
        strengths = np.where(self.strengths[:, fold] < -_THE_WRONG_WAY, -1, 1) * self.strengths[:, fold]
        for sign in np.argsort(-strengths, kind="stable")[:most]:
            if strengths[sign] > enough + 1e-3:
                standard = (self.signs[sign] - np.float32(self.means[sign])) / np.float32(self.spreads[sign])
                yield standard, _ROOM * (strengths[sign] ** 2 - enough**2)


@dataclass(frozen=True)
class _Lesson:
    """The chosen signs of all targets. Those of the fold that is to be ranked count as no people."""

    table: Array
    real: Ints
    people: Array
    variances: Floats

    def scores(self, start: Array) -> Array:
        """The log odds, less the intercept, which would only tell how many of a fold's people are real's."""
        from scipy.special import expit, logit

        table, variances = np.vstack([self.table, np.ones_like(start)]), np.r_[self.variances, 100.0]
        weights = np.r_[np.zeros(len(self.table)), logit((self.real.sum() + 0.5) / (self.people.sum() + 1))]
        for _ in range(_STEPS):
            chances = expit(start + weights.astype(np.float32) @ table)
            scaled = table * np.sqrt(self.people * (chances * (1 - chances) + np.float32(1e-3)))
            slope = table @ (self.real - self.people * chances).astype(np.float32) - weights / variances
            weights += np.linalg.solve(scaled @ scaled.T + np.diag(1 / variances), slope)
            # A sign that settles the matter for a few people needs a far larger weight than its mean suggested.
            variances = np.maximum(variances, 2 * weights**2)
        return start + weights[:-1].astype(np.float32) @ self.table

    def with_the_front_again(self, scores: Array) -> Array:
        """Weights that suit everyone are not the best for those who come first, and the verdict rests on them."""
        front, again = np.flatnonzero(scores > np.quantile(scores, 1 - _FRONT)), scores.copy()
        lesson = _Lesson(self.table[:, front], self.real[front], self.people[front], self.variances)
        again[front[np.argsort(lesson.scores(scores[front]), kind="stable")]] = np.sort(scores[front])
        return again
