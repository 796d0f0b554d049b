"""A dataset's runs over time, and what changed since the last."""

from collections.abc import Iterator
from itertools import groupby

from rich.console import Group, RenderableType

from synth_eval_spark.display.figures import figure
from synth_eval_spark.families.registry import HEADLINE
from synth_eval_spark.model.record import PastRun
from synth_eval_spark.report.terminal import bullets, grid, text
from synth_eval_spark.report.wording import version


def history(runs: list[PastRun]) -> Group:
    parts: list[RenderableType] = [] if runs else [text("No run has finished here yet.")]
    for dataset, group in groupby(runs, lambda run: run.dataset):
        series = list(group)
        rows = [
            [
                f"{run.finished_at:%Y-%m-%d %H:%M}",
                run.run_id,
                name,
                verdict,
                *(_brief(run, name, metric) for metric in HEADLINE),
            ]
            for run in series
            for name, verdict in run.verdicts.items()
        ]
        parts.append(
            grid(
                dataset or "(no dataset label)",
                ["Finished (UTC)", "Run", "Candidate", "Verdict", *HEADLINE.values()],
                rows,
            )
        )
        if len(series) > 1:
            parts.append(text(f"Since run {series[-2].run_id}:", "bold"))
            parts.append(bullets(list(changes(*series[-2:])) or ["Nothing changed."]))
    return Group(*parts)


def _brief(run: PastRun, candidate: str, metric: str) -> str:
    value = run.scores.get((candidate, metric))
    return "n/a" if value is None else figure(value)


def changes(before: PastRun, after: PastRun) -> Iterator[str]:
    for name in before.verdicts | after.verdicts:
        if name not in before.verdicts or name not in after.verdicts:
            yield f"Candidate {name} is {'new' if name in after.verdicts else 'gone'}."
            continue
        if before.verdicts[name] != after.verdicts[name]:
            yield f"{name}: the verdict went from {before.verdicts[name]} to {after.verdicts[name]}."
        for metric in HEADLINE:
            old, new = (figure(run.scores.get((name, metric))) for run in (before, after))
            if old != new:
                yield f"{name}: {metric} went from {old} to {new}."
    earlier = {(each.role, each.name): each for each in before.inputs}
    for now in after.inputs:
        then = earlier.get((now.role, now.name))
        if then and then != now:
            old, new = (f"{each.source} ({version(each)}, {each.rows:,} rows)" for each in (then, now))
            yield f"Table {now.name} went from {old} to {new}."
    if options := [key for key, value in after.configuration.items() if before.configuration.get(key, value) != value]:
        yield f"Settings changed: {', '.join(options)}."
