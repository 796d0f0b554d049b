"""The family `fidelity`."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
from markupsafe import Markup

from synth_eval_spark.counting.counts import Common
from synth_eval_spark.families.base import Case, Family, Prepared, Review, Scoring
from synth_eval_spark.families.fidelity import comparison, distances, pairs
from synth_eval_spark.families.fidelity.fixes import fix_list
from synth_eval_spark.families.fidelity.means import Mean
from synth_eval_spark.model.metric import InGroups, Metric
from synth_eval_spark.model.policy import POLICY
from synth_eval_spark.model.reasons import Reason
from synth_eval_spark.model.record import Record
from synth_eval_spark.model.roles import REAL, TableId
from synth_eval_spark.model.scores import APPROXIMATE, Score, Scores
from synth_eval_spark.secrecy.blurring import EXACT
from synth_eval_spark.values.columns import Profile

_in_its_section = partial(Metric, listed=False)


@dataclass(frozen=True)
class Found:
    links: dict[TableId, pairs.Associations]
    rules: list[distances.Rule]
    across: list[pairs.Across]

    def means(self, table: TableId, run: Scoring) -> Iterator[Mean]:
        profile, limits = run.common.profile, run.settings.usable_limits
        yield Mean("hellinger_mean", distances.hellinger_gaps(run.common, table, run.settings.weight), limits)
        every = combinations(range(len(profile.columns)), 2)
        gaps = pairs.pair_gaps(profile.columns, every, self.links[REAL], self.links[table], profile.clustering)
        yield Mean("dpc_mean", gaps, limits)
        for across in self.across:
            yield Mean("dpc_mean", across.gaps(table, profile.clustering), limits, across.detail)


class Fidelity(Family[Found]):
    name = "fidelity"
    subject = "faithfulness"
    question = "fidelity"
    counts = "rows"
    needs_pairs = True
    metrics = (
        _in_its_section("hellinger", "Difference in columns"),
        _in_its_section("total_variation", "Total variation"),
        _in_its_section(
            "hellinger_mean",
            "Mean difference in columns",
            headline="Hellinger",
            in_groups=InGroups("Mean Hellinger", highest="the columns are least faithful"),
        ),
        _in_its_section("hellinger_mean_corrected", "Mean difference in columns, corrected for size"),
        _in_its_section("hellinger_mean_allowed", "Mean difference in columns that is usable at this size"),
        _in_its_section("hellinger_sd", "Spread of the differences in columns"),
        _in_its_section("hellinger_median", "Median difference in columns"),
        _in_its_section("hellinger_iqr", "Middle spread of the differences in columns"),
        _in_its_section("hellinger_max", "Difference in columns at worst"),
        _in_its_section("out_of_range", "Out of range"),
        _in_its_section("categories_lost", "Categories lost"),
        _in_its_section("association_real", "Links in the real table"),
        _in_its_section("association_synthetic", "Links in the candidate"),
        _in_its_section("dpc", "Difference in links"),
        _in_its_section("chi_square_difference", "Chi square difference"),
        _in_its_section("dpc_mean", "Mean difference in links", headline="DPC"),
        _in_its_section("dpc_mean_corrected", "Mean difference in links, corrected for size"),
        _in_its_section("dpc_mean_allowed", "Mean difference in links that is usable at this size"),
        _in_its_section("dpc_sd", "Spread of the differences in links"),
        _in_its_section("dpc_max", "Difference in links at worst"),
        _in_its_section("unseen_combinations", "Unseen combinations"),
        _in_its_section("rule_violations", "Rule violations"),
        _in_its_section("hellinger_p_value", "Test of the candidates' columns", higher_is_safer=True),
        _in_its_section("dpc_p_value", "Test of the candidates' links", higher_is_safer=True),
    )

    def has_work(self, profile: Profile) -> bool:
        return bool(profile.columns)

    def scan(self, run: Prepared, common: Callable[[], Common]) -> Found:
        from synth_eval_spark.families.fidelity.scan import scan_across, scan_rules

        columns = run.profile.columns
        rules = scan_rules(run.tables, columns, run.settings.rules) if run.settings.rules else []
        across = list(map(scan_across, run.related.with_person))
        links = {table: pairs.associations(columns, counts) for table, counts in common().counts.items()}
        return Found(links, rules, across)

    def score(self, found: Found, table: TableId, run: Scoring) -> Iterator[Score]:
        common, weight, blur = run.common, run.settings.weight, run.blur
        columns, counts, rows = common.profile.columns, common.counts, common.rows
        of_columns = distances.column_scores(common, table, weight, blur)
        compared = pairs.Compared.of(columns, counts, found.links, table, blur)
        yield from of_columns
        yield from pairs.pair_scores(compared, counts[REAL], counts[table], rows[table], blur)
        is_rough = [any(each.note == APPROXIMATE for each in of_columns), compared.is_rough.any()]
        for across in found.across:
            yield from across.scores(table, rows, blur)
            is_rough.append(across.compared(table, blur).is_rough.any())
        for mean, rough in zip(found.means(table, run), is_rough, strict=True):
            yield from mean.scores(rows[table], blur if rough else EXACT, rows[REAL])
        yield from distances.rule_scores(found.rules, table, rows, blur)
        yield from run.by_subgroup(
            "hellinger_mean", lambda group: distances.subgroup_hellinger(common, table, group, weight, blur)
        )

    def compare(self, scores: dict[TableId, list[Score]], run: Scoring) -> list[Score]:
        rows = {table.name: run.common.rows[table] for table in scores}
        return comparison.comparison_scores({table.name: own for table, own in scores.items()}, rows)

    def review(self, found: Found, case: Case) -> Review:
        may_be_disguised = case.has_backups and case.scores.one("exact_match_rate").value != 1
        means = list(found.means(case.table, case.run))
        strays = [gap for mean in means for gap in mean.gaps.sure]
        return Review(
            losses=[loss for mean in means for loss in mean.losses()],
            doubts=list(_same_associations(case.scores)) if may_be_disguised else [],
            fixes=list(fix_list(case.scores, strays, case.run.common, case.table)),
        )

    def section(self, record: Record, scores: dict[str, Scores]) -> Markup:
        from synth_eval_spark.families.fidelity.charts import section

        return section(record, scores)


def _same_associations(scores: Scores) -> Iterator[Reason]:
    """A doubt if every association is exactly as strong as one in real.

    Relabelling, reversing or swapping real's columns gives that, and no new sample does.
    """
    real, own = (
        np.sort([abs(score.value or 0) for score in scores.overall(f"association_{table}")])
        for table in ("real", "synthetic")
    )
    same = POLICY.thresholds.same_associations
    telling = np.unique(real[(real > same) & (real < 1 - same)].round(6))
    if len(telling) >= 3 and np.abs(real - own).max() < same:
        yield Reason("same_associations")
