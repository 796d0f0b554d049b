"""Assessments under the rubric: the five published ones, and a user's own."""

from collections.abc import Collection
from dataclasses import dataclass
from decimal import ROUND_HALF_EVEN, Decimal
from functools import cache
from pathlib import Path
from statistics import mean, pstdev
from typing import Any

from synth_eval_spark.config.yaml_file import read_yaml
from synth_eval_spark.errors import InputError, suggest
from synth_eval_spark.model.metric import Metric

CREDIT = 'Published scores: Hyrup, Lautrup, Zimek and Schneider-Kamp, "Sharing is CAIRing", Tables 2 and 3.'
_SCALE = [1, 1.5, 2, 2.5, 3, 3.5, 4]


@dataclass(frozen=True)
class Dimension:
    code: str
    name: str
    principle: str
    levels: tuple[str, ...]  # From 1 to 4.


@cache
def rubric() -> tuple[Dimension, ...]:
    principles = read_yaml(Path(__file__).with_name("rubric.yml"))
    return tuple(
        Dimension(code, entry["name"], principle, tuple(entry["levels"]))
        for principle, dimensions in principles.items()
        for code, entry in dimensions.items()
    )


def two_places(number: float) -> str:
    return str(Decimal(number).quantize(Decimal("0.01"), ROUND_HALF_EVEN))


@dataclass(frozen=True)
class Assessment:
    name: str
    scores: dict[str, float]  # By code, in the rubric's order.

    @property
    def mean(self) -> float:
        return mean(self.scores.values())

    @property
    def result(self) -> str:
        """Mean ± standard error. The published errors use the population's standard deviation, not the sample's."""
        return f"{two_places(self.mean)} ± {two_places(pstdev(self.scores.values()) / len(self.scores) ** 0.5)}"

    @property
    def principles(self) -> dict[str, float]:
        names = dict.fromkeys(dimension.principle for dimension in rubric())
        return {name: mean(self.scores[each.code] for each in rubric() if each.principle == name) for name in names}


def read_assessments(path: Path) -> list[Assessment]:
    """From YAML with, under each metric's name, a score for each dimension's code or name."""
    content = read_yaml(path)
    if not content:
        raise InputError(
            f"{path} holds no assessment. Under a metric's name, give its sixteen scores, such as `C1: 3`."
        )
    return [_assessment(str(name), scores, path) for name, scores in content.items()]


def _assessment(name: str, given: Any, path: Path) -> Assessment:
    place = f"{name!r} in {path}"
    if not isinstance(given, dict):
        raise InputError(f"{place} should be a metric's name, with its sixteen scores under it, such as `C1: 3`.")
    codes = {spelling.lower(): each.code for each in rubric() for spelling in (each.code, each.name)}
    scores: dict[str, float] = {}
    for key, score in given.items():
        code = codes.get(str(key).strip().lower())
        if code is None or code in scores:
            raise InputError(f"{place} has an unknown or repeated dimension, {key!r}. {suggest(str(key), codes)}")
        scores[code] = _on_the_scale(score, f"{place} gives {key} the score {score!r}")
    if absent := [each.code for each in rubric() if each.code not in scores]:
        raise InputError(
            f"{place} lacks {', '.join(absent)}. Score all sixteen; `synth-eval cair --rubric` lists them."
        )
    return Assessment(name, {each.code: scores[each.code] for each in rubric()})


def _on_the_scale(score: Any, problem: str) -> float:
    try:
        return float(_SCALE[_SCALE.index(float(score))])
    except (TypeError, ValueError):
        raise InputError(f"{problem}, which is off the scale. Scores run from 1 to 4, in steps of 0.5.") from None


@cache
def published() -> tuple[Assessment, ...]:
    return tuple(read_assessments(Path(__file__).with_name("published.yml")))


def ranked(assessments: Collection[Assessment]) -> list[Assessment]:
    return sorted(assessments, key=lambda each: -each.mean)


def ratings(metrics: Collection[Metric]) -> dict[str, str]:
    """By name, for those of the metrics that have a published assessment."""
    return {metric.name: each.result for each in published() for metric in metrics if metric.cair == each.name}
