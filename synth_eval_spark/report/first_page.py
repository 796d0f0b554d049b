"""The sentences of the report's first page, which should be enough to decide on, and of the parts folded next to it."""

from collections.abc import Iterator

from synth_eval_spark.config.settings import USABLE_MEANS, USABLE_UTILITY, Generalise, UsableLimits
from synth_eval_spark.display.figures import about
from synth_eval_spark.errors import listed
from synth_eval_spark.families.registry import FAMILIES, METRICS, PRIVACY_FIRST
from synth_eval_spark.model.policy import DEFAULT
from synth_eval_spark.model.record import Candidate, Record
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.report.reasons import title
from synth_eval_spark.report.wording import Plain, lay
from synth_eval_spark.verdict.checks import CONFIGURED, backups, default_limits

_ROOM = 2400  # Characters of the answers that one sheet holds beside the chart, at full size.
_FOR_A_ROW = 120  # What a candidate's margins and unfilled lines take of that.
_SMALLEST = 0.78


def decision(record: Record) -> str:
    def those(verdict: str, *usable: bool | None) -> list[str]:
        return [name for name, each in record.candidates.items() if each.verdict == verdict and each.usable in usable]

    def named(names: list[str]) -> str:
        """A mended table keeps the name of one that must not go out."""
        return listed(names, 3) + (", as mended," if record.mending and record.mending.recipe else "")

    if ready := those("pass", True) or those("pass", None):
        is_measured = record.candidates[ready[0]].usable
        usable = f" and {'are' if ready[1:] else 'is'} usable" if is_measured else "; usefulness was not measured"
        only = "only " * (len(ready) < len(record.candidates))
        return f"Yes, if the committee agrees: {only}{named(ready)} passed the checks{usable}."
    if unusable := those("pass", False):
        return f"Not as it is: {named(unusable)} passed the checks, but {'are' if unusable[1:] else 'is'} not usable."
    if unsure := those("inconclusive", True, False, None):
        return f"Not yet: the checks could have missed a leak in {listed(unsure, 3)}."
    return f"No: {'every candidate' if len(record.candidates) > 1 else listed(record.candidates)} failed the checks."


def answer(candidate: Candidate, said: Plain, scores: Scores) -> list[tuple[str, str]]:
    """Its lines, each with any heading. A pass has all its reasons, since they say what was seen."""
    why = said.why if candidate.verdict == "pass" else said.why[:2]
    lines = [("Also" if place else "", line) for place, line in enumerate(why)]
    if candidate.verdict == "fail":
        lines += [("Cause", " ".join(said.causes)), ("Cure", " ".join(said.steps[:2])), ("Use", " ".join(said.loss))]
    else:
        steps = said.steps[:2] if candidate.verdict != "pass" else [*said.steps, *candidate.fixes[:1]] * bool(said.loss)
        lines += [("Use", " ".join([*said.loss, *on_use(scores)])), ("Next", " ".join(steps))]
    return [(heading, lay(line)) for heading, line in lines if line]


def scale(lines: list[list[tuple[str, str]]]) -> float:
    """How much smaller the page is printed, so that long answers keep to one sheet if they can still be read there."""
    length = sum(_FOR_A_ROW + sum(len(line) for _, line in own) for own in lines)
    needed = min((_ROOM / length) ** 0.5, 1)
    return round(max(needed, _SMALLEST), 2)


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
