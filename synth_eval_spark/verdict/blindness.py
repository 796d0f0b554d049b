"""Ways in which a candidate could hold copies that no check would match."""

from collections.abc import Iterator

from synth_eval_spark.counting.out_of_domain import OutOfDomain, OutOfDomainColumn
from synth_eval_spark.model.policy import POLICY
from synth_eval_spark.model.reasons import Reason, rounded_down
from synth_eval_spark.values.columns import LEAST_VALUES, Column, Profile, Unmatched

_MOST = POLICY.thresholds
_NOTICEABLE = 0.01
IF_UNROUNDED = " If it is a scale that was left unrounded, round it, or declare it numeric in `kinds`."


def coding_warnings(found: OutOfDomain, title: str) -> Iterator[str]:
    for each in found.columns:
        if each.column.kind == "categorical" and each.cause == "outside" and each.rows > _NOTICEABLE:
            yield (
                f"In column {each.column.name!r} of {title}, about {each.estimate:.0%} of rows have values that real "
                "never has. If a category or missing marker is coded differently, those rows can't match."
            ) + IF_UNROUNDED * _may_be_unrounded(each.column)


def _may_be_unrounded(column: Column) -> bool:
    return bool(column.whole) and column.kind == "categorical"


def hidden_from_the_run(title: str, hiding: str) -> Reason:
    """No scan can notice this: a copy of someone whom the run can't see matches no one."""
    return Reason("hidden_rows", figures={"table": title, "hiding": hiding})


def out_of_domain_values(found: OutOfDomain) -> Iterator[Reason]:
    if columns := [each for each in found.columns if each.share > _MOST.out_of_domain]:
        for each in (each for each in columns if each.band_rule):
            yield Reason("band_labels", column=each.column.name, figures={"rule": each.band_rule})
        columns = [each for each in columns if not each.band_rule]
        yield from (Reason("key_of_other_values", column=each.column.name) for each in columns if _could_be_a_key(each))
        if rest := [each for each in columns if not _could_be_a_key(each)]:
            yield _out_of_domain_columns(rest)
    elif found.once > _MOST.out_of_domain:
        yield _out_of_domain_rows("rows_out_of_domain", found.once, found)
    elif found.twice > _MOST.twice_out_of_domain:
        yield _out_of_domain_rows("rows_twice_out_of_domain", found.twice, found)


def _out_of_domain_rows(code: str, share: float, found: OutOfDomain) -> Reason:
    names = [each.column.name for each in found.columns if each.share] or [found.columns[0].column.name]
    return Reason(code, figures={"share": rounded_down(share), "columns": names})


def _could_be_a_key(each: OutOfDomainColumn) -> bool:
    """Advice to recode such a column could put real people's numbers into the release."""
    column = each.column
    has_many = column.distinct is None or column.distinct >= LEAST_VALUES
    is_label = column.whole or column.kind == "categorical"
    return has_many and is_label and each.cause != "missing" and not column.kind_given


def _out_of_domain_columns(columns: list[OutOfDomainColumn]) -> Reason:
    first, cause = columns[0].column, columns[0].cause
    figures = {
        "columns": [each.column.name for each in columns],
        "cause": "recoded" if first.kind == "categorical" and cause != "missing" else cause,
        "holds": first.holds,
        "may_be_unrounded": _may_be_unrounded(first),
    }
    return Reason("columns_out_of_domain", column=first.name, figures=figures)


def unsettled_keys(profile: Profile) -> Iterator[Reason]:
    return (Reason("unsettled_key", column=column.name) for column in profile.identifiers if column.unsettled_key)


def unchecked_columns(columns: Unmatched) -> Iterator[Reason]:
    if columns.unchecked:
        yield Reason("unchecked_columns", figures={"columns": list(columns.unchecked)})
    if columns.own and (columns.lacking or len(columns.own) >= _MOST.unknown_columns):
        yield Reason("unknown_columns", figures={"columns": list(columns.own), "lacking": list(columns.lacking)})
