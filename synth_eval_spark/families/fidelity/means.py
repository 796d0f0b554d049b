"""The two means on which a candidate's being usable rests."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from synth_eval_spark.config.settings import UsableLimits
from synth_eval_spark.families.fidelity.gaps import Gaps
from synth_eval_spark.model.reasons import Loss
from synth_eval_spark.model.scores import Score

_SUBJECTS = {"hellinger_mean": "its columns", "dpc_mean": "the links between its columns"}


@dataclass(frozen=True)
class Mean:
    metric: str  # The paper's, which is also the name of its limit.
    gaps: Gaps
    limits: UsableLimits
    detail: str | None = None

    @property
    def _allowed(self) -> float:
        return self.gaps.allowed(getattr(self.limits, self.metric))

    def scores(self, rows: int) -> Iterator[Score]:
        score = partial(Score, detail=self.detail, rows=rows)
        if self.gaps.names:
            yield score(metric=f"{self.metric}_corrected", value=self.gaps.mean)
            yield score(metric=f"{self.metric}_allowed", value=self._allowed)
        else:
            yield score(metric=f"{self.metric}_corrected", note="There are too few columns.")

    def losses(self) -> Iterator[Loss]:
        if self.gaps.names and self.gaps.mean > self._allowed:
            worst = " with ".join(map(repr, self.gaps.worst))
            what = f"{_SUBJECTS[self.metric]} are too unlike real's, above all {worst}"
            yield Loss.over(self.gaps.mean, self._allowed, what)
