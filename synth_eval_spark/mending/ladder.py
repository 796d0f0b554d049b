"""Which recipe to try next. The choice is all that a mend learns from real, so the steps are few and coarse."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from synth_eval_spark.mending.recipes import USUAL, Recipe, Step
from synth_eval_spark.verdict.cause import Cause

_SMOOTHING = ("smooth", "wider")
_RUNGS = {
    "number": (*_SMOOTHING, "band", "drop"),
    "date": (*_SMOOTHING, "month", "year", "drop"),
    "category": ("pool", "drop"),
    "other": ("drop",),
}
_BY_HARM = (*_SMOOTHING, "month", "band", "year", "pool", "drop")
_STEPS: dict[str, dict[str, object]] = {"wider": {"smooth": 0.03}, "month": {"date": "month"}, "year": {"date": "year"}}


@dataclass
class Ladder:
    sorts: dict[str, str]  # By the candidate's columns: a key of _RUNGS.
    band_width: Callable[[str], float]
    taken: dict[str, str] = field(default_factory=dict)  # Each changed column's rung.
    ruled_out: set[tuple[str, str]] = field(default_factory=set)

    def climb(self, causes: Iterable[Cause], may_drop: bool = True) -> dict[str, str]:
        """The rungs of the next try, which are those taken so far if there is nothing left to do."""
        rungs: dict[str, str] = {}
        for cause in causes:
            rungs = self._against(cause) | rungs  # The hardest cause comes first, and has the last word.
        return self.taken | {name: rung for name, rung in rungs.items() if may_drop or rung != "drop"}

    def recipe(self, rungs: dict[str, str]) -> Recipe:
        return {name: Step.parse(self._step(name, rung)) for name, rung in rungs.items()}

    def _step(self, name: str, rung: str) -> dict[str, object]:
        return {"band": self.band_width(name)} if rung == "band" else _STEPS.get(rung) or {rung: USUAL[rung]}

    def _against(self, cause: Cause) -> dict[str, str]:
        if cause.kind in ("rows", "subgroup"):  # A subgroup says where a leak is worst, and not what leaks.
            return {}
        rungs = {name: rung for name in cause.columns if (rung := self._next(name, cause.kind))}
        if cause.kind in ("identifier", "text") or not rungs:
            return rungs
        worst, gentlest = next(iter(rungs)), min(rungs.values(), key=_BY_HARM.index)
        # One column goes at a time: the others may have been blamed only for standing beside it.
        if (rungs[worst] if cause.kind == "values" else gentlest) == "drop":
            return {worst: "drop"}
        # Each column leaks its own values, but columns that leak together may all be cured by changing one.
        return {
            name: rung
            for name, rung in rungs.items()
            if (rung != "drop" if cause.kind == "values" else rung == gentlest)
        }

    def _next(self, name: str, kind: str) -> str | None:
        if name not in self.sorts:
            return None
        rungs: tuple[str, ...] = _RUNGS[self.sorts[name]]
        rungs = rungs[rungs.index(self.taken[name]) + 1 :] if name in self.taken else rungs
        if kind in ("identifier", "text"):
            rungs = rungs[-1:]
        elif kind == "classes":  # Noise would only keep the check from matching classes that are as fine as before.
            rungs = tuple(rung for rung in rungs if rung not in _SMOOTHING)
        return next((rung for rung in rungs if (name, rung) not in self.ruled_out), None)
