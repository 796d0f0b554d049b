"""The family `utility`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from markupsafe import Markup

from synth_eval_spark.counting.counts import Common
from synth_eval_spark.errors import InputError, listed
from synth_eval_spark.families.base import Case, Family, Prepared, Review, Scoring
from synth_eval_spark.families.utility.analyses import comparing
from synth_eval_spark.families.utility.counts import Counting
from synth_eval_spark.families.utility.scoring import Counted
from synth_eval_spark.model.metric import Metric
from synth_eval_spark.model.record import Record
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.secrecy.blurring import EXACT
from synth_eval_spark.values.columns import Profile
from synth_eval_spark.values.parsing import column_key

_lower = partial(Metric, listed=False)
_higher = partial(Metric, listed=False, higher_is_safer=True)


@dataclass(frozen=True)
class Found:
    counted: list[Counted]
    analyses: list[comparing.Analysed]


def _counting(run: Prepared) -> Counting | None:
    settings, keys = run.settings, [column.key for column in run.profile.columns]
    weight = settings.weight and column_key(settings.weight)
    targets = tuple(keys.index(column.key) for column in run.profile.named(settings.targets))
    places = [place for place, key in enumerate(keys) if key != weight or place in targets]
    counting = Counting(
        run.profile.columns,
        places,
        run.profile.clustering,
        settings.seed,
        run.owners,
        targets,
        bool(run.tables.holdout),
    )
    return counting if places else None


class Utility(Family[Found]):
    name = "utility"
    subject = "whether analyses give the same answers"
    question = "fidelity"
    counts = "rows"
    options = ("analyses", "targets")
    metrics = (
        _lower("pair_distance", "Difference in a pair's table"),
        _lower("pair_distance_mean", "Mean difference in pairs' tables"),
        _lower("pair_distance_max", "Difference in pairs' tables at worst"),
        _lower("triple_distance_mean", "Mean difference in triples' tables"),
        _lower("triple_distance_max", "Difference in triples' tables at worst"),
        _higher("equivalent_sample", "Equivalent sample", headline="As a sample"),
        _lower("pmse_ratio", "Standardised pMSE"),
        _lower("ks", "Kolmogorov–Smirnov distance"),
        _lower("reversed_effect", "Reversed effect"),
        _higher("association_kept", "Share of a link that is kept"),
        _lower("order_violations", "Dates out of order"),
        Metric("total_ratio", "Weighted total over real's"),
        _lower("discriminator_auc", "How well a model tells it from real"),
        _higher("prediction_real", "Prediction, trained on real"),
        _higher("prediction_synthetic", "Prediction, trained on the candidate"),
        _lower("estimate_real", "Estimate from real"),
        _lower("estimate_synthetic", "Estimate from the candidate"),
        _lower("estimate_difference", "Difference in estimates"),
        _higher("interval_overlap", "Overlap of the intervals"),
        _higher("same_conclusion", "Same conclusion"),
    )

    def has_work(self, profile: Profile) -> bool:
        return bool(profile.columns)

    def check(self, run: Prepared) -> None:
        from synth_eval_spark.families.utility.analyses.scan import check_analyses

        evaluated = {column.key for column in run.profile.columns}
        if unfit := [name for name in run.settings.targets if column_key(name) not in evaluated]:
            raise InputError(
                f"`targets` names {listed(unfit)}, which is taken for an identifier or free text. If it is a measure "
                "or a category, say so in `kinds`."
            )
        check_analyses(run)

    def extra_counts(self, run: Prepared) -> Counting | None:
        return _counting(run)

    def scan(self, run: Prepared, common: Callable[[], Common]) -> Found:
        from synth_eval_spark.families.utility.analyses.scan import scan_analyses
        from synth_eval_spark.families.utility.scan import scan_across

        analyses, counting = scan_analyses(run), _counting(run)
        across = [scan_across(each, run.profile.clustering) for each in run.related.with_person]
        return Found([*([Counted(counting, common().counts)] if counting else []), *across], analyses)

    def score(self, found: Found, table: TableId, run: Scoring) -> Iterator[Score]:
        for counted in found.counted:
            yield from replace(counted, blur=run.blur).scores(table)
        for analysed in found.analyses:
            yield from (replace(analysed, guards={}) if run.blur == EXACT else analysed).scores(table)

    def review(self, found: Found, case: Case) -> Review:
        limits = case.run.settings.usable_limits
        lost = [each for counted in found.counted for each in counted.losses(case.table, limits)]
        overturned = [loss for each in found.analyses for loss in each.losses(case.table) if limits.reversed_effect < 1]
        return Review(losses=[loss for loss, _ in lost] + overturned, fixes=[fix for _, fix in lost])

    def on_use(self, scores: Scores) -> Iterator[str]:
        if shares := [score.value for score in scores.overall("equivalent_sample") if score.value is not None]:
            share = f"{100 * min(shares):.2g}" if min(shares) < 0.995 else "100"
            yield f"As faithful as a {share if min(shares) >= 1e-5 else '0.001'}% sample of the real table."
        yield from comparing.conclusions(scores)

    def section(self, record: Record, scores: dict[str, Scores]) -> Markup:
        from synth_eval_spark.families.utility.charts import section

        return section(record, scores)
