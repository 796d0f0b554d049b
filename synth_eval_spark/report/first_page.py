"""The sentences of the report's first page, which should be enough to decide on."""

from collections.abc import Iterator

from synth_eval_spark.config.settings import USABLE_MEANS, USABLE_UTILITY, Generalise, UsableLimits
from synth_eval_spark.display.figures import about
from synth_eval_spark.errors import listed
from synth_eval_spark.families.registry import FAMILIES, METRICS, PRIVACY_FIRST
from synth_eval_spark.model.policy import DEFAULT
from synth_eval_spark.model.record import Candidate, Record
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.report.reasons import title
from synth_eval_spark.report.wording import brief, plain
from synth_eval_spark.verdict.checks import CONFIGURED, backups, default_limits


def reasons(candidate: Candidate) -> list[str]:
    """All of a pass's, since they say what was seen; otherwise the first few."""
    return brief(candidate, len(candidate.reasons) if candidate.verdict == "pass" else 2) + plain(candidate).loss


def to_fix(candidate: Candidate) -> list[str]:
    return [*([] if candidate.verdict == "pass" else plain(candidate).steps[:2]), *candidate.fixes]


def limits(record: Record) -> list[tuple[str, float, str]]:
    """The checks' names, limit and whose it is, with those that agree in both on one line."""
    names: dict[tuple[float, str], dict[str, None]] = {}
    for check in record.checks:
        names.setdefault((check.limit, check.whose), {})[title(check.metric).lower()] = None
    return [("; ".join(own).capitalize(), *shared) for shared, own in names.items()]


def short_source(source: str) -> str:
    """A path by its last two parts. The method section gives it whole."""
    parts = source.rstrip("/").split("/")
    return source if len(parts) <= 3 else "/".join(["…", *parts[-2:]])


def _beyond_chance(score: Score, people: int) -> str:
    """The interval's upper end is no bound on people: a copy of someone who is like many others does not show."""
    if score.value is None or score.low is None:
        return "not measured"
    if score.value * people < 0.5:
        return "none beyond chance were found"
    found = about(score.value * people, people)
    return f"about {found}, which chance could explain" if score.low <= 0 else f"about {found} beyond chance"


def people(record: Record, name: str, scores: Scores) -> Iterator[str]:
    for family in PRIVACY_FIRST:
        yield from family.in_people(record, name, scores)
    failed = {check.metric for check in record.checks if check.candidate == name and check.outcome == "fail"}
    use_holdout = record.run.holdout == "used"
    # Where only a backup found the leak, the blinded check's "none beyond chance" would be false comfort.
    shares = {metric: backup for metric, backup in backups(use_holdout).items() if not METRICS[metric].is_count}
    blinded = {backup.backs for metric, backup in shares.items() if metric in failed} - failed
    for metric in default_limits(use_holdout):
        if (risk := METRICS[metric].risk) and risk.people:
            found = "can't be counted" if metric in blinded else _beyond_chance(scores.one(metric), record.people())
            yield f"{risk.people}: {found}."


def on_use(scores: Scores) -> list[str]:
    return [line for family in FAMILIES for line in family.on_use(scores)]


def attacker(record: Record) -> Iterator[str]:
    options = record.run.configuration
    coarsely = {name.strip().lower(): Generalise.parse(rule) for name, rule in options["generalise"].items()}
    known = [
        f"{name} ({coarsely[key]})" if (key := name.strip().lower()) in coarsely else name
        for name in options["quasi_identifiers"]
    ]
    yield (
        f"To single someone out: their {', '.join(known)}." if known else "No columns were named as known to outsiders."
    )
    whole = "whole history" if record.real_people else "whole row"
    yield f"To find copies, or to tell who was in the table: a person's {whole}."
    if options["sensitive"]:
        yield f"The secrets that they want: {', '.join(options['sensitive'])}."
    yield "They have the synthetic table, but not the generator."


def not_tested(record: Record) -> Iterator[str]:
    options = record.run.configuration
    if record.run.holdout != "used":
        lack = "there was no holdout" if record.run.holdout == "none" else "the holdout had to be set aside"
        yield f"Whether an attacker can tell who was in the table: {lack}."
    suited = [family for family in FAMILIES if record.real_people or not family.needs_person]
    if left_out := [family.subject for family in suited if not family.is_among(options["only"])]:
        yield f"Left out of this run: {', '.join(left_out)}."
    if dropped := [title(metric).lower() for metric, limit in options["limits"].items() if limit is None]:
        yield f"Checks dropped for this run: {', '.join(dropped)}."
    if not options["sensitive"]:
        yield "Guessing secrets: no sensitive column was named."
    elif not any(check.metric == "attribute_risk" for check in record.checks):
        yield "Guessing secrets has no limit, so it does not affect the answer."
    if record.left_out:
        yield f"Columns left out: {listed(record.left_out, 6)}."
    if options["where"]:
        yield f"Rows that do not meet: {options['where']}."
    is_attacked = "proximity" in options["only"] or any(each.curves for each in record.candidates.values())
    if is_attacked and options["queries"] != "all" and options["queries"] < record.people():
        yield f"The attacks targeted a random {options['queries']:,} people, not all."
    if not any(table.role == "released" for table in record.run.inputs):
        yield "Linking with other releases."
    if not record.real_people:
        yield "People who have several rows: each row was taken for one person."


def whose_usable_limits(record: Record) -> str:
    is_default = record.run.configuration["usable_limits"].items() <= UsableLimits().model_dump().items()
    return DEFAULT if is_default else CONFIGURED


def history_limits(record: Record) -> str:
    limits = [
        limit
        for metric, limit in record.run.configuration["usable_limits"].items()
        if metric not in USABLE_MEANS + USABLE_UTILITY
    ]
    return f"{min(limits):g} to {max(limits):g}"
