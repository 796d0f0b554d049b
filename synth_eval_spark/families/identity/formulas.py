"""Identity disclosure risk (Hu's eq. 1) and the unique classes, as sums over the histogram of class sizes."""

from synth_eval_spark.counting.counts import Classes
from synth_eval_spark.model.scores import Score


def _terms(classes: Classes) -> tuple[float, float]:
    shared = (classes.real > 0) & (classes.synthetic > 0)
    count = classes.count[shared]
    matched = (classes.synthetic[shared] / classes.real[shared]) @ count
    return float(count.sum() / classes.real_rows), float(matched / classes.synthetic_rows)


def idr(classes: Classes) -> Score:
    if not classes.synthetic_rows:
        return Score(metric="idr", rows=classes.real_rows, note="The candidate has no rows in this group.")
    return Score(metric="idr", value=max(_terms(classes)), rows=classes.real_rows)


def identity_scores(classes: Classes) -> list[Score]:
    rows, unique = classes.real_rows, classes.real == 1
    to_real, to_synthetic = _terms(classes)
    uniques = {
        "real_uniques": unique,
        "matched_uniques": unique & (classes.synthetic > 0),
        "replicated_uniques": unique & (classes.synthetic == 1),
    }
    return [
        Score(metric="idr_synthetic_to_real", value=to_real, rows=rows),
        Score(metric="idr_real_to_synthetic", value=to_synthetic, rows=classes.synthetic_rows),
        idr(classes),
        *(Score(metric=name, value=float(classes.count @ which / rows), rows=rows) for name, which in uniques.items()),
    ]
