"""The first page's chart: each candidate's risk against its usefulness, both in multiples of their limits.

No one score would do for the risk, since a candidate may fail on any. On this scale it is over the line if it failed.
"""

from dataclasses import dataclass
from math import ceil, log10

from markupsafe import Markup
from matplotlib.axes import Axes

from synth_eval_spark.config.settings import USABLE_MEANS
from synth_eval_spark.display import svg
from synth_eval_spark.families.registry import METRICS
from synth_eval_spark.model.record import Candidate, Check, Record
from synth_eval_spark.model.scores import Scores
from synth_eval_spark.verdict.advice import deciding_means

_JUST_OVER, _JUST_UNDER = 1.4, 0.9  # So that no mark sits on a line, or on the wrong side of one after rounding.
# Places along an axis, as shares of its length.
_STRIP, _NONE, _LIMIT, _LAST = 0.2, 0.05, 0.42, 0.92
_LABEL_HEIGHT = 0.15  # Inches.
_LETTERS = 22
_MARKS = {
    "pass": {"marker": "o", "color": svg.COLOURS[0]},
    "fail": {"marker": "X", "color": svg.COLOURS[1]},
    "inconclusive": {"marker": "D", "color": svg.COLOURS[4]},
}


@dataclass(frozen=True)
class Standing:
    """Each is 1 at its limit, and None where it is not known."""

    risk: float | None
    loss: float | None


def standing(record: Record, name: str, scores: Scores) -> Standing:
    candidate = record.candidates[name]
    return Standing(_risk(record, name, candidate), _loss(record, candidate, scores))


def _risk(record: Record, name: str, candidate: Candidate) -> float | None:
    """What an inconclusive candidate scored may be low only because the checks were blind."""
    checks = [each for each in record.checks if each.candidate == name]
    if candidate.verdict == "fail":
        return max([_JUST_OVER, *(_multiple(each, record.people()) for each in checks if each.outcome == "fail")])
    multiples = [_multiple(each, record.people()) for each in checks if each.value is not None]
    return min(max(multiples), _JUST_UNDER) if multiples and candidate.verdict == "pass" else None


def _multiple(check: Check, people: int) -> float:
    """Of the end of its interval that is held against the limit. Where the limit is no one, each person counts once."""
    metric = METRICS.get(check.metric)
    if check.value is None or metric is None:
        return 0.0
    if metric.higher_is_safer:
        return check.limit / max(check.value if check.high is None else check.high, check.limit / 100, 1e-12)
    sure = max((check.value if check.low is None else check.low) - metric.origin, 0)
    allowed = check.limit - metric.origin
    return sure / allowed if allowed > 0 else sure * (1 if metric.is_count else people)


def _loss(record: Record, candidate: Candidate, scores: Scores) -> float | None:
    if candidate.usable is None:
        return None
    multiples = [0.0]
    for metric in USABLE_MEANS:
        allowed = {each.detail: each.value for each in scores.overall(f"{metric}_allowed")}
        for mean in deciding_means(scores, metric):
            limit = allowed.get(mean.detail) or record.run.configuration["usable_limits"][metric]
            multiples.append((mean.value or 0) / max(limit, 0.001))
    return min(max(multiples), _JUST_UNDER) if candidate.usable else max(*multiples, _JUST_OVER)


@dataclass(frozen=True)
class _Scale:
    """Even up to the limit, and by tens beyond it. What is not known has a strip of its own, outside the scale."""

    tens: int
    has_strip: bool

    @classmethod
    def of(cls, multiples: list[float | None]) -> "_Scale":
        return cls(max(ceil(log10(max([10, *filter(None, multiples)]))), 1), None in multiples)

    def place(self, multiple: float | None) -> float:
        if multiple is None:
            return 1 + _STRIP / 2
        if multiple <= 1:
            return _NONE + (_LIMIT - _NONE) * multiple
        return max(_LIMIT + (_LAST - _LIMIT) * log10(multiple) / self.tens, _LIMIT + 0.04)

    @property
    def end(self) -> float:
        return 1 + _STRIP * self.has_strip

    def ticks(self, none: str, unknown: str) -> tuple[list[float], list[str]]:
        beyond = {10**power: f"{10**power:,}×" for power in range(1, self.tens + 1)}
        labels = {0: none, 1: "limit", **beyond, **({None: unknown} if self.has_strip else {})}
        return list(map(self.place, labels)), list(labels.values())


def chart(record: Record, scores: dict[str, Scores]) -> Markup:
    found = {name: standing(record, name, own) for name, own in scores.items()}
    across, up = _Scale.of([each.loss for each in found.values()]), _Scale.of([each.risk for each in found.values()])
    height = max(1.75, _LABEL_HEIGHT * len(found))
    figure = svg.canvas(height + 0.5)
    figure.set_layout_engine("none")
    axes = figure.add_axes((0.125, 0.42 / (height + 0.5), 0.63, height / (height + 0.5)))
    _frame(axes, across, up)
    points = {name: (across.place(each.loss), up.place(each.risk)) for name, each in found.items()}
    for name, point in points.items():
        axes.plot(*point, **_MARKS[record.candidates[name].verdict], markersize=8, markeredgecolor="white", zorder=3)
    _label(axes, points, _LABEL_HEIGHT / height * up.end, up.end)
    told = "; ".join(f"{name}: risk {_side(each.risk)}, loss {_side(each.loss)}" for name, each in found.items())
    return svg.inline(figure, f"Risk against usefulness. {told}.")


def _side(multiple: float | None) -> str:
    return "not known" if multiple is None else "over the limit" if multiple > 1 else "within the limit"


def _frame(axes: Axes, across: _Scale, up: _Scale) -> None:
    axes.set(xlim=(across.end, 0), ylim=(0, up.end), ylabel="Risk", xlabel="Usefulness lost (more useful to the right)")
    axes.set_xticks(*across.ticks("none", "not measured"))
    axes.set_yticks(*up.ticks("none seen", "can't tell"))
    axes.fill_between([0, _LIMIT], 0, _LIMIT, color="#dcecf7", linewidth=0)
    axes.axhline(_LIMIT, **svg.LIMIT)
    axes.axvline(_LIMIT, **svg.LIMIT)
    for scale, shade in ((across, axes.axvspan), (up, axes.axhspan)):
        if scale.has_strip:
            shade(1, scale.end, color="#ececec", linewidth=0)


def _label(axes: Axes, points: dict[str, tuple[float, float]], gap: float, top: float) -> None:
    """Good candidates crowd together, so the names stand in a column beside the chart, each with a line to its mark."""
    names = sorted(points, key=lambda name: points[name][::-1])
    heights: list[float] = []
    for name in names:
        heights.append(max(points[name][1], heights[-1] + gap if heights else gap / 2))
    for above, (name, height) in enumerate(zip(reversed(names), reversed(heights), strict=True)):
        level, (x, y) = min(height, top - gap * (above + 0.5)), points[name]
        axes.plot([x, -0.02, -0.035], [y, level, level], color="#9a9a9a", linewidth=0.5, clip_on=False)
        axes.text(-0.045, level, _short(name), va="center", fontsize=8.5)


def _short(name: str) -> str:
    """Candidates' names often differ only at the end."""
    return svg.short(name, _LETTERS) if len(name) <= _LETTERS else svg.short(name, 13) + svg.short(name[-9:], 9)
