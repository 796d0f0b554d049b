"""From a fit to the estimates that a researcher would report, with their 95% intervals.

Standard errors are the model's own, with Student's t for linear models and means. With weights or people they are the
sandwich estimator's, clustered by person, with t on G - 1 degrees of freedom for G people. Its variance is multiplied
by G / (G - 1), and in a model of n rows and p terms by (n - 1) / (n - p) too.

A *rate* is a mean of outcomes that are all 0 or 1. It has Wilson's interval, or with weights or people Korn and
Graubard's. The tests hold estimates and intervals to statsmodels', within 1e-7.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np

from synth_eval_spark.arrays import Floats, Ints
from synth_eval_spark.families.utility.analyses.design import Design
from synth_eval_spark.families.utility.analyses.newton import Fit, basis, inverse_curvature
from synth_eval_spark.families.utility.analyses.sums import Sums
from synth_eval_spark.model.chance import wilson
from synth_eval_spark.secrecy.suppression import is_small

_UPPER = 0.975  # The quantile at which an interval ends.
_EXACT = 1e-12  # A rate this near to 0 or 1 is off by rounding alone.
_SEPARATED = 1e5  # How many times its usual variance an estimate has.
_STILL_MOVING = 0.1  # Under separation each step adds about 1, however little it gains.
_ROUNDING = 1e-9  # Of the mean outcome. An exact fit has no smaller residuals, or noise would draw its conclusions.
_OUTCOMES = {
    "logistic": "A logistic model needs a condition, or an outcome from 0 to 1",
    "poisson": "A Poisson model needs an outcome of 0 or more",
}


@dataclass(frozen=True)
class Term:
    column: str | None  # None for the intercept, or the mean of everyone.
    level: str | None
    contrast: Floats
    rests_on: tuple[int, ...]  # The parameters whose people it describes. The first is its own.


@dataclass(frozen=True)
class Estimate:
    value: float
    error: float  # The standard error, allowing for counts that vary more than a Poisson model says.
    low: float
    high: float

    @property
    def sign(self) -> int:
        """0 unless the interval leaves out 0."""
        return (self.low > 0) - (self.high < 0)


def korn_graubard(rate: float, error: float, rows: int, freedom: int) -> tuple[float, float]:
    """Clopper and Pearson's interval, for as many independent rows as would give this standard error.

    A rate of 0 or 1 says nothing of how alike a person's rows are, so there each person counts once.
    """
    from scipy.special import betaincinv, stdtrit

    if rate in (0, 1):
        worth = freedom + 1.0
    else:
        worth = min(rate * (1 - rate) / max(error**2, _EXACT / rows), rows)
        worth *= float(stdtrit(rows - 1, _UPPER) / stdtrit(freedom, _UPPER)) ** 2
    yes, no = rate * worth, (1 - rate) * worth
    return float(betaincinv(yes, no + 1, 1 - _UPPER) if yes else 0), float(betaincinv(yes + 1, no, _UPPER) if no else 1)


def terms(design: Design, people: Ints, least: int, hides_another: bool) -> Iterator[Term]:
    """`people` are real's, by parameter. A level with fewer than `least` has no term, and is never named.

    With `hides_another`, the next smallest goes too where that leaves too few, or a total would give them away.
    """
    unit, constant, references, found = np.eye(design.size), np.eye(design.size)[0], [], []
    for place, number in enumerate(design.numbers, 1):
        constant = constant - unit[place] * number.centre / number.scale
        found.append(Term(number.name, None, unit[place] * number.unit / number.scale, (0,)))
    for factor, start in zip(design.factors, design.starts.tolist(), strict=False):
        named = {start + level: label for level, label in enumerate(factor.labels) if label is not None}
        shown = [place for place in named if people[place] >= least]
        hidden = people[start : start + len(factor.labels)].sum() - people[shown].sum()
        if hides_another and shown and is_small(hidden, least):
            shown.remove(min(shown, key=people.__getitem__))
        if design.model == "mean":
            yield from (Term(factor.name, named[place], unit[0] + unit[place], (place,)) for place in shown)
            return
        references.append(reference := shown[0] if shown else start)  # Levels come commonest first.
        found += [Term(factor.name, named[p], unit[p] - unit[reference], (p, reference)) for p in shown[1:]]
    yield Term(None, None, constant + unit[references].sum(axis=0), (0, *references))
    yield from found


@dataclass(frozen=True)
class Fitted:
    """One table's fit. Where there is no estimate, a note says why."""

    design: Design
    fit: Fit
    least: int  # People.
    whose: str  # "real" or "the candidate".

    @property
    def problem(self) -> str | None:
        sums = self.fit.sums
        if sums is None or sums.people[0] < self.least:
            return f"Fewer than {self.least} people in {self.whose} have a complete row for this analysis."
        if sums.misfits:
            return f"{_OUTCOMES[self.design.model]}, and {self.whose} has others."
        if not self.fit.has_converged:
            return f"The fit to {self.whose} did not converge."
        if sums.rows <= self._basis.shape[1] or sums.people[0] < 2:
            return f"The analysis has no more rows in {self.whose} than it has terms."
        return None

    @property
    def rare(self) -> set[int]:
        """The parameters in which only a few people have a yes-or-no outcome, or lack it."""
        sums = self.fit.sums
        if sums is None or sums.amounts:
            return set()
        fewer = np.minimum(sums.with_outcome, sums.without_outcome)
        return {place for place, people in enumerate(fewer) if is_small(people, self.least)}

    @property
    def _sums(self) -> Sums:
        assert self.fit.sums
        return self.fit.sums

    @cached_property
    def _basis(self) -> Floats:
        return basis(self._sums.gram)

    @cached_property
    def _inverse(self) -> Floats:
        return inverse_curvature(self._sums)

    def estimate(self, term: Term) -> Estimate | str:
        if problem := self.problem or self._problem_with(term):
            return problem
        from scipy.special import ndtri, stdtrit

        variance, freedom = self._variance(term)
        if self.design.model == "linear":
            least = (_ROUNDING * self._sums.outcome / self._sums.gram[0, 0]) ** 2
            variance = max(variance, float(least * term.contrast @ self._inverse @ term.contrast))
        value, error = float(term.contrast @ self.fit.parameters), sqrt(max(variance, 0.0))
        if self.design.model == "mean" and not self._sums.amounts:
            return self._rate(term, value, error, freedom)
        has_known_spread = self.design.model in _OUTCOMES and not self.design.is_robust
        half = error * float(ndtri(_UPPER) if has_known_spread else stdtrit(freedom, _UPPER))
        if self.design.model == "poisson":
            along = self._inverse @ term.contrast
            error = max(error, sqrt(max(float(along @ self._sums.spread @ along), 0.0)))
        return Estimate(value, error, value - half, value + half)

    def _rate(self, term: Term, value: float, error: float, freedom: int) -> Estimate:
        """A mean of outcomes that are all 0 or 1. An interval that is even about it would miss a rare one."""
        from scipy.special import ndtri

        rate = 0.0 if value < _EXACT else 1.0 if value > 1 - _EXACT else value
        rows = int(self._sums.level_rows[term.rests_on[0]])
        if self.design.is_weighted or self.design.is_clustered:
            return Estimate(rate, error, *korn_graubard(rate, error, rows, freedom))
        return Estimate(rate, error, *wilson(rate, rows, float(ndtri(_UPPER))))

    def _problem_with(self, term: Term) -> str | None:
        sums, contrast = self._sums, term.contrast
        for place in term.rests_on:
            if sums.people[place] < max(self.least, 2):
                lack = "No one" if not sums.people[place] else f"Too few people, under {max(self.least, 2)},"
                level = "this level" if place == term.rests_on[0] else "the reference level"
                return f"{lack} in {self.whose} {'has' if not sums.people[place] else 'have'} {level}."
            if sums.amounts and is_small(sums.with_outcome[place], self.least):
                return f"Too few people in {self.whose}, under {self.least}, have an outcome other than 0 here."
        within = contrast @ self._basis
        if np.abs(sums.gram @ self._basis @ within - contrast).max() > 1e-4 * np.abs(contrast).max():
            return (
                f"In {self.whose} it is constant, or collinear with other predictors, so it has no estimate of its own."
            )
        if self.design.model in _OUTCOMES:
            mean = sums.outcome / sums.gram[0, 0]
            usual = mean * (1 - mean) if self.design.model == "logistic" else mean
            assert self.fit.last_step is not None
            is_moving = abs(contrast @ self.fit.last_step) > _STILL_MOVING * np.abs(contrast).max()
            if (
                usual < 1e-12
                or is_moving
                or contrast @ self._inverse @ contrast * usual > _SEPARATED * (within @ within)
            ):
                return f"Separation in {self.whose}: some outcomes are predicted perfectly, so it has no estimate."
        return None

    def _variance(self, term: Term) -> tuple[float, int]:
        """With its degrees of freedom."""
        sums, along = self._sums, self._inverse @ term.contrast
        freedom = sums.rows - self._basis.shape[1]
        if not self.design.is_robust:
            return float(along @ term.contrast) * (sums.loss / freedom if self.design.model == "linear" else 1), freedom
        people = int(sums.people[term.rests_on[0] if self.design.model == "mean" else 0])
        sandwich = float(along @ sums.spread @ along) * people / (people - 1)
        return sandwich * (1 if self.design.model == "mean" else (sums.rows - 1) / freedom), people - 1
