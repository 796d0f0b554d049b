"""What one pass over an analysis's rows adds up, at given parameters."""

from dataclasses import dataclass

import numpy as np

from synth_eval_spark.arrays import Array, Floats, Ints, run_starts
from synth_eval_spark.families.utility.analyses.design import Design


@dataclass(frozen=True)
class Sums:
    rows: int
    misfits: int  # Rows whose outcome the model can't have.
    outcome: float  # Weighted, as are the rest.
    loss: float  # The squared error, or else minus the log-likelihood.
    score: Floats  # The gradient.
    gram: Floats  # X'WX.
    curvature: Floats  # The Hessian.
    spread: Floats  # The products of each person's scores, which are the middle of the sandwich estimator.
    people: Ints  # By parameter. The constant has everyone.
    with_outcome: Ints  # The same, of those whose outcome is ever other than 0.
    without_outcome: Ints  # The same, of those whose outcome is ever 0.
    level_rows: Ints  # The same, of rows. Only a mean counts them.
    amounts: int  # Rows whose outcome is neither 0 nor 1.

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")  # A step that overshoots has a loss that is not finite.
    def of(cls, design: Design, parameters: Floats, records: Array) -> "Sums":
        """`records` are whole people, each with their rows together."""
        from synth_eval_spark.families.utility.analyses.loops import add_people, add_rows, count_people, expand

        rows, numbers, size = len(records), 1 + len(design.numbers), design.size
        places, values, predictor = expand(
            records["numbers"].copy(), records["levels"].copy(), design.starts, parameters
        )
        outcome = records["outcome"].copy()
        weights = records["weight"][:, 0].copy() if design.is_weighted else np.ones(rows)
        expected, slopes, losses, fits = _response(design.model, predictor, outcome)
        (gram, curvature, spread), score, people = np.zeros((3, size, size)), np.zeros(size), np.zeros(size, np.int64)
        residuals = outcome - expected
        add_rows(places, values, residuals, weights, slopes, gram, curvature, score)
        if design.is_robust or design.model == "poisson":
            starts = run_starts(records["person"][:, 0]) if design.is_clustered else np.arange(rows)
            add_people(places, values, weights * residuals, np.r_[starts[1:], rows], spread, people)
        else:  # Each row is a person of weight 1.
            people = np.r_[np.full(numbers, rows), gram.diagonal()[numbers:]].astype(np.int64)
        gram, curvature = (half + np.triu(half, 1).T for half in (gram, curvature))
        totals = float(weights @ outcome), float(weights @ losses)
        amounts, by_outcome = int(np.count_nonzero((outcome != 0) & (outcome != 1))), np.zeros((2, size), np.int64)
        for kept, counted in zip(map(np.flatnonzero, (outcome, outcome == 0)), by_outcome, strict=True):
            count_people(places[kept], records["person"][kept, 0] if design.is_clustered else kept, counted)
        with_it, without = by_outcome
        level_rows = np.bincount(places[: rows if design.model == "mean" else 0].ravel(), minlength=size)
        misfits = rows - int(np.count_nonzero(fits))
        return cls(
            rows, misfits, *totals, score, gram, curvature, spread, people, with_it, without, level_rows, amounts
        )


def _response(model: str, predictor: Floats, outcome: Floats) -> tuple[Floats, Floats, Floats, Array]:
    """For each row: the expected outcome, its slope, the loss, and whether the model can have the outcome."""
    if model == "logistic":
        small = np.exp(-np.abs(predictor))
        expected = np.where(predictor > 0, 1, small) / (1 + small)
        losses = np.log1p(small) + np.maximum(predictor, 0) - outcome * predictor
        return expected, small / (1 + small) ** 2, losses, (outcome >= 0) & (outcome <= 1)
    if model == "poisson":
        expected = np.exp(predictor)
        return expected, expected, expected - outcome * predictor, outcome >= 0
    return predictor, np.ones(len(outcome)), (outcome - predictor) ** 2, np.ones(len(outcome), bool)
