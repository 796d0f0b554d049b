"""What there is to say of the attack on one candidate, beyond its checks."""

from collections.abc import Iterator
from typing import Any

from synth_eval_spark.display.figures import about, people_found, up_to
from synth_eval_spark.families.audit.curve import AUC, CHANCE, FALSE_ALARMS, TPR, Curve, points
from synth_eval_spark.families.audit.epsilon import EPSILON
from synth_eval_spark.families.audit.few.reporting import ALREADY, EXPOSED, ONLY_TOGETHER
from synth_eval_spark.families.audit.linkage.findings import Exposure, Finding
from synth_eval_spark.families.audit.ranked import Attack, Ranked
from synth_eval_spark.families.audit.scoring import FORMULAS, TOGETHER, is_by_the_attacker
from synth_eval_spark.families.audit.surest import Surest
from synth_eval_spark.families.base import Case, Review
from synth_eval_spark.model.reasons import Reason
from synth_eval_spark.model.record import Record
from synth_eval_spark.model.roles import REAL
from synth_eval_spark.model.scores import Score, Scores

ALONE = "alone"


def add_attack(said: Review, attack: Attack, case: Case) -> None:
    least = case.run.common.profile.unit.fewest
    for name, ranked in ((ALONE, attack.alone), (TOGETHER, attack.together)):
        if ranked:
            said.curves[name] = points(Curve.of(ranked), least)
    for metric in FORMULAS:
        if check := case.checks.get(metric):
            said.details[metric] = _whose_fault(
                attack, _surely(metric, attack.alone) > check.limit, _surely(metric, attack.earlier) > check.limit
            )
    if columns := list(attack.with_the_holdouts_values):
        said.doubts.append(Reason("holdout_values", column=columns[0], figures={"columns": columns}))
    named = case.scores.shown(_worst(case.scores, TPR))
    said.reach["named"] = {"value": named.value, "high": named.high}
    # Every generator that has learnt something has a small edge. Only people who are named buy fidelity as copies do.
    said.copying = max(said.copying, (case.scores.one(TPR).low or 0) - CHANCE[TPR])
    said.tilt = max(2 * ((case.scores.one(AUC).low or 0) - CHANCE[AUC]), 0)
    for metric in FORMULAS:
        if ((worst := _worst(case.scores, metric)).low or 0) > CHANCE[metric]:
            figures = {"value": case.scores.shown(worst).value, "detail": worst.detail}
            said.signs.setdefault("tilt", Reason("tilt", metric, figures=figures))


def add_surest(said: Review, attack: Attack, exposure: Exposure | None, case: Case) -> None:
    """To what the linkage has said of the people who are exposed."""
    exposed, people, check = case.scores.one(EXPOSED), case.run.common.rows[REAL], case.checks.get(EXPOSED)

    def fails(ranked: Ranked | None, findings: list[Finding]) -> bool:
        lows = [Surest.of(ranked, people).low if ranked else 0, *(each.low for each in findings)]
        return max(lows) > (check.limit if check else 0)

    alone, earlier = (exposure.alone, exposure.earlier) if exposure else ([], [])
    fault = _whose_fault(attack, fails(attack.alone, alone), fails(attack.earlier, earlier))
    details = said.details.setdefault(EXPOSED, {"notes": [], "by_free_text": False})
    causes = [note for note in details["notes"] if note not in (ALREADY, ONLY_TOGETHER)]
    details |= fault | {"notes": causes + fault["notes"], "by_the_attacker": is_by_the_attacker(exposed)}
    said.copying = max(said.copying, Surest.of(attack.alone, people).people / people)
    if is_by_the_attacker(exposed):
        figures = {"people": exposed.value, "high": exposed.high}
        said.signs["exposure"] = Reason("people_named", EXPOSED, figures=figures)


def add_claim(said: Review, case: Case) -> None:
    """One that is refuted fails its check. Any other must not read as confirmed."""
    claim, bound = case.run.settings.epsilon_of(case.table.name), case.scores.one(EPSILON)
    if claim is None:
        return
    if bound.value is None:
        said.remarks.append(Reason("claim_unchecked", EPSILON, figures={"claim": claim, "note": bound.note}))
    elif bound.value <= claim:
        said.signs["claim"] = Reason("claim_stands", EPSILON, figures={"claim": claim, "value": bound.value})
    else:
        said.details[EPSILON] = {"is_claim": case.checks[EPSILON].limit == claim}


def _surely(metric: str, ranked: Ranked | None) -> float:
    return FORMULAS[metric](Curve.of(ranked)).low or 0 if ranked else 0


def _worst(scores: Scores, metric: str) -> Score:
    return max(scores.overall(metric), key=lambda score: score.low or 0, default=Score(metric=metric))


def _whose_fault(attack: Attack, fails_alone: bool, earlier_fail: bool) -> dict[str, Any]:
    """Figures for a failure that the earlier releases have a part in."""
    if attack.together is None or fails_alone:
        return {"notes": [], "by_earlier_releases": False}
    return {"notes": [ALREADY if earlier_fail else ONLY_TOGETHER], "by_earlier_releases": earlier_fail}


def surest_in_people(exposed: Score) -> str:
    found = people_found(exposed.value or 0, exposed.low, exposed.high, exposed.rows)
    return f"People picked out at odds of four to one or better: {found}."


def in_people(record: Record, name: str, scores: Scores) -> Iterator[str]:
    named, people = _worst(scores, TPR), record.people()
    if named.value is None or named.high is None:
        return
    whom = "People named by this run's attack, at 1% false alarms"
    if any(reason.code in ("holdout_seen", "holdout_values") for reason in record.candidates[name].reason_records):
        yield f"{whom}: can't be counted."
    else:
        found, by_chance = (about(share * people, people) for share in (named.value, FALSE_ALARMS))
        yield f"{whom}: about {found} (at most {up_to(named.high * people, people)}), where chance gives {by_chance}."
