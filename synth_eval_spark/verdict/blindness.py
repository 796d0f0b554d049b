"""Ways in which a candidate could hold copies that no check would match."""

from collections.abc import Iterator

from synth_eval_spark.counting.out_of_domain import OutOfDomain, OutOfDomainColumn
from synth_eval_spark.errors import listed
from synth_eval_spark.model.policy import POLICY
from synth_eval_spark.model.reasons import Reason, least_percent
from synth_eval_spark.values.columns import LEAST_VALUES, Profile, Unmatched

_MOST = POLICY.thresholds
_NOTICEABLE = 0.01
_NAMED = 4


def coding_warnings(found: OutOfDomain, title: str) -> Iterator[str]:
    for each in found.columns:
        if each.column.kind == "categorical" and each.cause == "outside" and each.rows > _NOTICEABLE:
            yield (
                f"In column {each.column.name!r} of {title}, about {each.estimate:.0%} of rows have values that real "
                "never has. If a category or missing marker is coded differently, those rows can't match."
            ) + _if_unrounded(each)


def _if_unrounded(each: OutOfDomainColumn) -> str:
    advice = " If it is a scale that was left unrounded, round it, or declare it numeric in `kinds`."
    return advice if each.column.whole and each.column.kind == "categorical" else ""


def hidden_from_the_run(title: str, hiding: str) -> Reason:
    """No scan can notice this: a copy of someone whom the run can't see matches no one."""
    return Reason(
        f"{title[0].upper()}{title[1:]} {hiding}, so this run may not see all of it, which could hide copies.",
        f"In place of {title}, evaluate a copy that was made by someone who sees every row and value, kept where no "
        "filter or mask applies.",
    )


def out_of_domain_values(found: OutOfDomain) -> Iterator[Reason]:
    if columns := [each for each in found.columns if each.share > _MOST.out_of_domain]:
        keys = [each for each in columns if _could_be_a_key(each)]
        yield from (_key(each.column.name, "and the candidate's are other ones") for each in keys)
        if rest := [each for each in columns if not _could_be_a_key(each)]:
            yield _out_of_domain_columns(rest)
    elif found.once > _MOST.out_of_domain or found.twice > _MOST.twice_out_of_domain:
        names = listed(
            [each.column.name for each in found.columns if each.share] or [found.columns[0].column.name], _NAMED
        )
        share, count = (found.once, "a value") if found.once > _MOST.out_of_domain else (found.twice, "several values")
        yield Reason(
            f"At least {least_percent(share)} of its rows could not match a real person even if copied, since they "
            f"have {count} that real never has, in {names}.",
            f"Give {names} the real table's units, range and codes, or list a marker in `missing`.",
        )


def _could_be_a_key(each: OutOfDomainColumn) -> bool:
    """Advice to recode such a column could put real people's numbers into the release."""
    column = each.column
    has_many = column.distinct is None or column.distinct >= LEAST_VALUES
    is_label = column.whole or column.kind == "categorical"
    return has_many and is_label and each.cause != "missing" and not column.kind_given


def _out_of_domain_columns(columns: list[OutOfDomainColumn]) -> Reason:
    first = columns[0]
    name, holds = first.column.name, first.column.holds
    if first.cause == "missing":
        why = f"Most of column {name!r} is empty, as real's never is"
    elif first.column.kind == "categorical":
        why = f"Column {name!r} is coded differently from real: most of its values never occur there"
    elif first.cause == "unreadable":
        why = f"Most of column {name!r} can't be read as {holds}s, as real's are"
    else:
        why = f"Most of column {name!r} is outside the real range"
    names = [each.column.name for each in columns]
    others = f" So could {listed(names[1:], _NAMED)}." if names[1:] else ""
    return Reason(
        f"{why}, which could hide copies.{others}",
        f"Write {listed(names, _NAMED)} in the real table's units and codes, or list a marker in `missing`."
        + _if_unrounded(first),
    )


def _key(name: str, sign: str) -> Reason:
    return Reason(
        f"Column {name!r} looks like a key, such as a person's number: real's values repeat, {sign}.",
        f"If {name!r} says whose each row is, name it in `person`. If it is another identifier, say so in `kinds`. "
        "Never give the candidate real values. If it is an ordinary code or measure, give its kind there, and write "
        "it as real does.",
    )


def unsettled_keys(profile: Profile) -> Iterator[Reason]:
    keys = [column for column in profile.identifiers if column.unsettled_key]
    return (_key(column.name, "so people may have several rows") for column in keys)


def unchecked_columns(columns: Unmatched) -> Iterator[Reason]:
    unchecked, own, lacking = columns.unchecked, columns.own, columns.lacking
    if unchecked:
        yield Reason(
            f"It holds {listed(unchecked)}, which could not be checked because another table lacks it "
            "or stores it nested.",
            "Evaluate this candidate in a run of its own, with a holdout that has all its columns.",
        )
    if own and (lacking or len(own) >= _MOST.unknown_columns):
        lack = f"lacks real's {listed(lacking, _NAMED)} but " if lacking else ""
        yield Reason(
            f"It {lack}has {listed(own, _NAMED)}, which could be real data under another name, and was not compared.",
            "Give its columns the real table's names. Put one in `ignore` only if it owes nothing to a real column.",
        )
