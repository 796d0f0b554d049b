"""The pairs that span a person and their linked rows. The family's other counts ride on the cells scan."""

from synth_eval_spark.counting.cell_scan import Wanted, scan_counts
from synth_eval_spark.families.utility.counts import Counting
from synth_eval_spark.families.utility.scoring import Counted
from synth_eval_spark.people.arranging import Arranged
from synth_eval_spark.values.columns import Profile


def scan_across(people: Arranged, part: int, clustering: float) -> list[Counted]:
    if not (own := len(people.layout.own())):
        return []
    tables, columns = people.with_the_person(part)
    counting = Counting(columns, list(range(len(columns))), clustering, across=own)
    return [Counted(counting, scan_counts(tables, Profile(columns, [], {}), None, Wanted(extra_counts=counting)))]
