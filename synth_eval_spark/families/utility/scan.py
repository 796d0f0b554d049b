"""The pairs that span a person and their linked rows. The family's other counts are made during the cells scan."""

from synth_eval_spark.counting.cell_scan import Wanted, scan_counts
from synth_eval_spark.families.utility.counts import Counting
from synth_eval_spark.families.utility.scoring import Counted
from synth_eval_spark.people.related import WithPerson
from synth_eval_spark.values.columns import Profile


def scan_across(joined: WithPerson, clustering: float) -> Counted:
    columns = joined.columns
    counting = Counting(columns, list(range(len(columns))), clustering, across=joined.own)
    return Counted(counting, scan_counts(joined.tables, Profile(columns, [], {}), None, Wanted(extra_counts=counting)))
