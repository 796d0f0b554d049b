"""The two means on which a candidate's being usable rests."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from math import isfinite

from synth_eval_spark.config.settings import UsableLimits
from synth_eval_spark.families.fidelity.gaps import Gaps
from synth_eval_spark.model.reasons import Loss
from synth_eval_spark.model.scores import Approximate, Score
from synth_eval_spark.secrecy.blurring import EXACT, Blur, on_the_same_side, to_step


@dataclass(frozen=True)
class Mean:
    metric: str  # The paper's, which is also the name of its limit.
    gaps: Gaps
    limits: UsableLimits
    detail: str | None = None

    @property
    def _allowed(self) -> float:
        return self.gaps.allowed(getattr(self.limits, self.metric))

    def scores(self, rows: int, blur: Blur = EXACT, real_rows: int = 1) -> Iterator[Score]:
        score = partial(Score, detail=self.detail, rows=rows)
        if self.gaps.names:
            mean, allowed = self._rough(blur, real_rows) if blur != EXACT else (self.gaps.mean, self._allowed)
            yield score(metric=f"{self.metric}_corrected", value=mean)
            yield score(metric=f"{self.metric}_allowed", value=allowed)
        else:
            yield score(metric=f"{self.metric}_corrected", note="There are too few columns.")

    def _rough(self, blur: Blur, rows: int) -> tuple[float, float]:
        """Most gaps are 0 once corrected, so their sum can be one column's, and is rounded as that would be."""
        limit, count = getattr(self.limits, self.metric), len(self.gaps.names)
        allowed = limit if self._allowed == limit else max(to_step(self._allowed, 0.01), limit)
        mean = blur.rough_root(self.gaps.mean * count, rows) / count if isfinite(self.gaps.mean) else self.gaps.mean
        return Approximate(on_the_same_side(mean, self.gaps.mean - self._allowed + allowed, [allowed])), allowed

    def losses(self) -> Iterator[Loss]:
        if self.gaps.names and self.gaps.mean > self._allowed:
            yield Loss.over(self.gaps.mean, self._allowed, self.metric, columns=list(self.gaps.worst))
