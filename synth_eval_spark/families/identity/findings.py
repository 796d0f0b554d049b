"""Which quasi-identifiers drive the risk. This informs, and never changes a verdict."""

from collections.abc import Iterator

from synth_eval_spark.model.scores import Scores

_MATTERS = 0.8  # Leaving a column out must bring IDR below this share of what it was.


def drivers(scores: Scores, known: list[str], limit: float | None) -> Iterator[str]:
    whole = scores.shown(scores.one("idr")).value
    subsets = {each.detail: each.value or 0.0 for each in map(scores.shown, scores.every("idr")) if each.detail}
    if whole is None or not subsets:
        return
    without = {name: subsets[", ".join(other for other in known if other != name)] for name in known}
    most = min(without, key=without.__getitem__)
    if without[most] < _MATTERS * whole:
        figures = f"IDR is {whole:.3g} with it and {without[most]:.3g} without"
        yield f"Of the quasi-identifiers, {most!r} matters most: {figures}."
    if limit is not None:
        flipped = [subset for subset, value in subsets.items() if (value > limit) != (whole > limit)]
        outcome, other = ("fails", "pass") if whole > limit else ("passes", "fail")
        if flipped:
            yield (
                f"The IDR verdict depends on what the attacker is assumed to know: it would {other} for "
                f"{len(flipped)} of the {len(subsets)} smaller sets tried, such as ({flipped[0]})."
            )
        else:
            yield (
                f"The IDR verdict does not depend on which of these the attacker knows: it {outcome} for all "
                f"{len(subsets)} smaller sets tried. An attacker who knows other columns was not tried."
            )
