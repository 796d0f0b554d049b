"""Newton's method, one pass at a time, so that a pass can be a Spark job."""

from dataclasses import dataclass

import numpy as np

from synth_eval_spark.arrays import Floats
from synth_eval_spark.families.utility.analyses.design import Design
from synth_eval_spark.families.utility.analyses.sums import Sums

_MOST_PASSES = 100
_COLLINEAR = 1e-11  # An eigenvalue of X'WX, once its diagonal is 1.
_FLATTEST = 1e-13  # The least curvature, as a share of the most. Separation takes some towards 0.
_LONGEST_STEP = 3  # The root mean square change in the linear predictor.


@dataclass(frozen=True)
class Fit:
    parameters: Floats
    sums: Sums | None  # None if there are no rows.
    last_step: Floats | None = None  # Once it has converged.

    @property
    def has_converged(self) -> bool:
        return self.last_step is not None


def basis(gram: Floats) -> Floats:
    """Of the directions that the rows can tell apart, scaled so that X'WX is the identity in it."""
    scale = np.sqrt(gram.diagonal())
    inverse = np.divide(1, scale, out=np.zeros_like(scale), where=scale > 0)
    sizes, directions = np.linalg.eigh(gram * inverse * inverse[:, None])
    return inverse[:, None] * directions[:, sizes > _COLLINEAR] / np.sqrt(sizes[sizes > _COLLINEAR])


def inverse_curvature(sums: Sums) -> Floats:
    within = basis(sums.gram)
    sizes, directions = np.linalg.eigh(within.T @ sums.curvature @ within)
    root = within @ directions / np.sqrt(np.maximum(sizes, max(_FLATTEST * sizes[-1], 1e-200)))
    return root @ root.T


class Newton:
    def __init__(self, design: Design, start: Floats | None = None) -> None:
        self.parameters = np.zeros(design.size) if start is None else start
        self._is_linear, self._passes = design.model in ("linear", "mean"), 0
        self._step, self._loss, self._gain = np.zeros(design.size), np.inf, np.inf

    def advance(self, sums: Sums | None) -> Fit | None:
        """Take the sums at `parameters`. Returns the fit, or else moves the parameters for another pass."""
        self._passes += 1
        if sums is None or sums.misfits or self._passes > _MOST_PASSES or not np.isfinite(sums.gram).all():
            return Fit(self.parameters, sums)
        has_overshot = not self._is_linear and sums.loss > self._loss + 1e-9 * abs(self._loss) + 1e-12
        if has_overshot or not np.isfinite([sums.loss, sums.curvature.sum()]).all():
            if self._passes == 1:  # The start was bad, so go half way to none.
                self._step = self.parameters
            self._step = self._step / 2
            self.parameters = self.parameters - self._step
            return None
        step = inverse_curvature(sums) @ sums.score
        # Twice the log-likelihood that the step would gain, as if the mean weight were 1.
        gain, enough = float(step @ sums.score) * sums.rows / sums.gram[0, 0], max(1e-8, 1e-13 * sums.rows)
        if self._loss < np.inf if self._is_linear else gain < enough / 1000 or max(gain, self._gain) < enough:
            return Fit(self.parameters + step, sums, step)
        length = np.sqrt(step @ sums.gram @ step / sums.gram[0, 0])
        # Under separation the parameters grow without end, and so may the steps.
        longest = max(_LONGEST_STEP, np.sqrt(self.parameters @ sums.gram @ self.parameters / sums.gram[0, 0]))
        self._step = step if self._is_linear or length <= longest else step * longest / length
        self.parameters, self._loss, self._gain = self.parameters + self._step, sums.loss, gain
        return None
