from dataclasses import replace

import pytest

from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.config.yaml_file import read_yaml
from synth_eval_spark.counting.counts import Common
from synth_eval_spark.families.base import Case, Scoring
from synth_eval_spark.families.copies.family import Copies
from synth_eval_spark.families.proximity.family import Proximity
from synth_eval_spark.model.facts import Facts, Sizes
from synth_eval_spark.model.policy import POLICY, Rule
from synth_eval_spark.model.record import Candidate
from synth_eval_spark.model.roles import TableId
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.report.reasons import all_words
from synth_eval_spark.search.neighbours import Neighbours
from synth_eval_spark.values.columns import Profile
from synth_eval_spark.verdict.advice import Standing, preferred
from synth_eval_spark.verdict.checks import limits, raised_limits
from synth_eval_spark.verdict.gathering import as_saved
from synth_eval_spark.verdict.judge import Evidence, judge, trials
from tests.support.processes import ROOT


def risk(low, high):
    return {"value": (low + high) / 2, "low": low, "high": high}


RISKS = ("copy_risk", "membership_risk", "source_risk", "near_copy_risk")
CLEAN = {"idr": {"value": 0.02}, "membership_tpr": risk(0.005, 0.02), "membership_auc": risk(0.47, 0.53)}
CLEAN |= dict.fromkeys((*RISKS, "unique_copy_risk", "near_source_risk"), risk(-0.01, 0.01))
UNMEASURED = {"note": "Why."}
NAMED = {"membership_tpr": risk(0.1, 0.2), "membership_auc": risk(0.6, 0.7)}


def scores_with(changes=None, extra=()):
    rows = [Score(metric=metric, **fields) for metric, fields in (CLEAN | (changes or {})).items() if fields]
    return Scores([*rows, *extra], "")


def saved(changes=None, extra=(), holdout="used", of_holdout=None, sizes=None, shown=None, unmatchable=0, **options):
    """`shown` are changes to the scores as they are stored."""
    settings, scores = parse_settings(options), scores_with(changes, extra)
    sizes = sizes or Sizes(4000, 4000, 1000 if holdout == "used" else None, 20_000)
    raised = raised_limits(scores_with(of_holdout), limits(settings, holdout == "used"), sizes)
    true = Evidence("", scores, Facts(sizes=sizes, raised_limits=raised), holdout, settings)
    common = Common(Profile([], [], {}), {}, None, {}, {}, {}, holdout)
    checks = {each.check.metric: each.check for each in trials(true, POLICY)}
    case = Case(TableId("synthetic", ""), scores, scores_with(of_holdout), checks, True, Scoring(common, settings))
    reviews = [Copies().review({}, case), Proximity().review(Neighbours({}, {}, {}), case)]
    return as_saved(true, scores_with((changes or {}) | (shown or {}), extra), reviews, unmatchable)


def decided(*changes, **options):
    judged = judge(saved(*changes, **options), POLICY)
    reasons, steps = all_words(judged.reasons)
    assert steps
    return Candidate(verdict=judged.verdict, usable=judged.usable, reasons=reasons, next_steps=steps)


@pytest.mark.parametrize(
    ("changes", "options", "expected", "words"),
    [
        ({}, {}, "pass", "No check found"),
        ({"copy_risk": risk(0.011, 0.03)}, {}, "fail", "copies real people"),
        ({"idr": {"value": 0.2, "baseline": 0.15}}, {}, "fail", "unrelated real people fail too"),
        ({"idr": {"note": "No quasi-identifiers were given."}}, {}, "inconclusive", "No quasi-identifiers"),
        ({"near_copy_risk": None}, {"only": "identity,copies"}, "inconclusive", "proximity family was left out"),
        ({"copy_risk": None}, {"only": "identity,proximity"}, "inconclusive", "copies family was left out"),
        # A confident attack fails, and so does a broad edge.
        ({"membership_tpr": risk(0.031, 0.069)}, {}, "fail", "names 5.0% of its people while wrongly naming 1%"),
        ({"membership_auc": risk(0.6, 0.64)}, {}, "fail", "above an outsider 62.0% of the time"),
        ({"membership_tpr": risk(0.02, 0.05), "membership_auc": risk(0.53, 0.58)}, {}, "pass", "No check found"),
        # A retired check decides only if it is given a limit.
        ({"membership_risk": risk(0.05, 0.2), "source_risk": risk(0.1, 1)}, {}, "pass", "nearer to the people"),
        ({"membership_risk": risk(0.05, 0.2)}, {"limits": {"membership_risk": 0.01}}, "fail", "attack by distance"),
        ({"source_risk": risk(0.3, 1)}, {}, "fail", "come from real people"),
        # The attacker can't see that a small candidate is all real people.
        ({"source_risk": risk(0.1, 1)}, {"sizes": Sizes(4000, 400, 1000, None)}, "inconclusive", "of its rows may"),
        ({"source_risk": risk(-0.3, 0.3)}, {"sizes": Sizes(4000, 400, 1000, None)}, "pass", "No check found"),
        ({"source_risk": risk(0.1, 0.2)}, {"limits": {"source_risk": 0.05}}, "fail", "come from real people"),
        ({"disguised_copy_risk": risk(0.1, 0.2) | {"detail": "near copies"}}, {}, "fail", "other units"),
        ({"disguised_copy_risk": risk(0.1, 0.2) | {"detail": "membership"}}, {}, "pass", "nearer to the people"),
        (
            {"disguised_copy_risk": risk(0.1, 0.2) | {"detail": "membership"}},
            {"limits": {"membership_risk": 0.01}},
            "fail",
            "other units",
        ),
        # Configurations from before the audit.
        (NAMED, {"limits": {"membership_risk": None, "source_risk": None}}, "fail", "who was in the real table"),
        (NAMED, {"limits": {"copy_risk": None}}, "fail", "who was in the real table"),
        (NAMED, {"limits": dict.fromkeys(RISKS)}, "pass", "membership_auc, membership_tpr"),
        # A claim of differential privacy.
        ({"audited_epsilon": {"value": 1.2}}, {}, "pass", "No check found"),
        ({"audited_epsilon": {"value": 1.2}}, {"epsilon": 1}, "fail", "at least 1.2, not 1."),
        ({"audited_epsilon": {"value": 0.1}}, {"epsilon": 0}, "fail", "at least 0.1, not 0."),
        ({"audited_epsilon": {"value": 1.2}}, {"epsilon": {"another": 1}}, "pass", "No check found"),
        ({"audited_epsilon": {"value": 1.2}}, {"epsilon": 1, "limits": {"audited_epsilon": 5}}, "fail", "not 1."),
        ({"audited_epsilon": {"value": 1.2}}, {"epsilon": 5, "limits": {"audited_epsilon": 1}}, "fail", "not 1."),
        ({"audited_epsilon": {"value": 1.2}}, {"epsilon": 1, "limits": {"audited_epsilon": None}}, "fail", "not 1."),
        ({}, {"holdout": "none"}, "inconclusive", "no holdout"),
        ({}, {"holdout": "set aside"}, "inconclusive", "set aside"),
        ({}, {"holdout": "none", "require_holdout": False}, "pass", "waived"),
        ({"near_copy_risk": risk(0.05, 0.2)}, {"holdout": "none"}, "fail", "near copies"),
        ({"idr": {"value": 0.5}}, {"limits": {"idr": None}}, "pass", "dropped these default checks: idr"),
        ({}, {"limits": dict.fromkeys(CLEAN)}, "inconclusive", "nothing was tested"),
        ({"dcr_p05": {"value": 0.001}}, {"limits": {"dcr_p05": 0.01}}, "fail", "below the limit"),
        ({"dcr_p05": {"value": 0.1}}, {"limits": {"dcr_p05": 0.01}}, "pass", "No check found"),
        ({}, {"limits": {"rule_violations": 0}}, "inconclusive", "no such score"),
        # A pass is earned.
        ({"membership_tpr": risk(0, 0.15)}, {}, "inconclusive", "names 15.0% of real people"),
        ({"membership_tpr": risk(0, 0.15)}, {"limits": {"membership_tpr": 0.1}}, "pass", "No check found"),
        ({"membership_tpr": UNMEASURED}, {}, "inconclusive", "could not be computed"),
        ({"membership_auc": risk(0.4, 0.61)}, {}, "pass", "No check found"),
        ({"membership_auc": risk(0.5, 0.68)}, {}, "inconclusive", "68.0% of the time"),
        ({"membership_auc": risk(0.2, 0.6)}, {}, "inconclusive", "how much chance alone"),
        ({"membership_risk": risk(-0.03, 0.15)}, {"limits": {"membership_risk": 0.01}}, "inconclusive", "15.0%"),
        ({"copy_risk": risk(-0.22, 0.01)}, {"limits": {"copy_risk": 0.01}}, "inconclusive", "how much chance alone"),
        ({"copy_risk": risk(0, 0.15)}, {"holdout": "none"}, "inconclusive", "exact copies of 15.0% of real people"),
        ({"source_risk": risk(-0.2, 1)}, {"limits": {"source_risk": 0.05}}, "inconclusive", "of its rows"),
        # More evidence never clears a candidate, but a backup that could not be measured does not block one.
        ({"near_copy_risk": risk(0.1, 0.2)}, {}, "fail", "seen the holdout"),
        ({"unique_copy_risk": risk(0.1, 0.2)}, {}, "fail", "one of a kind"),
        ({"near_source_risk": risk(0.1, 0.2)}, {}, "fail", "near-twin"),
        ({"unique_copy_risk": {"note": "No row is unique."}}, {}, "pass", "No check found"),
        (dict.fromkeys(RISKS, UNMEASURED) | {"copy_risk": risk(-0.9, 0.9)}, {}, "pass", "No check found"),
        (
            {"unique_copy_risk": risk(0.02, 0.04)},
            {"of_holdout": {"unique_copy_risk": risk(0.02, 0.04)}},
            "pass",
            "No check found",
        ),
        (
            {"unique_copy_risk": risk(0.5, 0.6)},
            {"of_holdout": {"unique_copy_risk": risk(0.02, 0.04)}},
            "fail",
            "the limit is 0.05",
        ),
        ({"near_copy_risk": risk(0.1, 0.2)}, {"limits": {"copy_risk": None}}, "pass", "near_copy_risk, near_sou"),
        ({"near_copy_risk": risk(0.05, 0.1)}, {"limits": {"membership_risk": 0.1}}, "pass", "for at least 5.0%"),
        # What was seen is said, even under a pass.
        ({"copy_risk": risk(0.01, 0.03), "exact_match_rate": {"value": 0.02, "rows": 4000}}, {}, "pass", "80 of its"),
        ({"source_risk": risk(0.02, 0.05)}, {}, "pass", "nearer to the people"),
        ({"copy_risk": risk(-0.04, -0.01)}, {}, "pass", "far fewer"),
        ({"copy_risk": risk(-0.3, -0.2)}, {}, "inconclusive", "far fewer"),
    ],
)
def test_the_rules(changes, options, expected, words):
    candidate = decided(changes, **options)
    assert candidate.verdict == expected
    assert words in " ".join(candidate.reasons)


def test_rows_that_could_not_have_matched_are_said_under_a_pass():
    assert "About 8.0% of its rows have several values" in decided(unmatchable=0.08).reasons[0]


@pytest.mark.parametrize("holdout", ["used", "none"])
def test_a_pass_sets_no_bound_on_leaks_that_no_check_looks_for(holdout):
    assert decided(holdout=holdout, require_holdout=False).reasons[0] == "No check found a risk above its limit."


def test_a_failure_is_not_said_again_by_the_checks_that_follow_from_it():
    found = NAMED | dict.fromkeys((*RISKS, "unique_copy_risk", "near_source_risk"), risk(0.5, 0.6))
    assert [each.metric for each in judge(saved(found), POLICY).reasons] == ["copy_risk", "membership_tpr"]


@pytest.mark.parametrize("holdout", ["used", "none"])
def test_the_released_configuration_applies_the_paper_s_rule_alone(holdout):
    released = read_yaml(ROOT / "conf/paper-rule.yml")
    for only in (released["only"], None):
        evidence = saved(NAMED, holdout=holdout, require_holdout=False, limits=released["limits"], only=only)
        judged = judge(evidence, POLICY)
        assert (judged.verdict, [each.metric for each in judged.checks]) == ("pass", ["idr"])


@pytest.mark.parametrize(
    ("metric", "sizes", "advice"),
    [
        ("membership_auc", Sizes(4000, 4000, 30, 20_000), "Hold out about 750 rows, not 30, then train again."),
        ("membership_auc", Sizes(4000, 4000, 1000, 20), "Raise `queries` to 500."),
        ("copy_risk", Sizes(400, 400, 100, 20), "Evaluate a real table of about 6,400 rows, with a fifth held out."),
        ("source_risk", Sizes(4000, 25, 1000, 20_000), "Generate about 400 rows, not 25."),
    ],
)
def test_a_wide_interval_says_what_would_narrow_it(metric, sizes, advice):
    wide = {"source_risk": risk(-1, 1), "copy_risk": risk(-0.2, 0.2), "membership_auc": risk(0.2, 0.8)}[metric]
    set_limits = {"copy_risk": 0.01, "source_risk": 0.05, "membership_auc": 0.57}
    assert decided({metric: wide}, sizes=sizes, limits=set_limits).next_steps == [advice]


def test_the_worst_row_decides_and_an_unmeasured_one_does_not_pass():
    good, bad, unknown = (
        Score(metric="hellinger", column=str(value), value=value, note="Why.") for value in (0.1, 0.3, None)
    )
    assert decided(extra=[good, bad, unknown], limits={"hellinger": 0.2}).verdict == "fail"
    assert decided(extra=[good, unknown], limits={"hellinger": 0.2}).verdict == "inconclusive"


def test_subgroups_and_subsets_do_not_change_the_verdict_but_a_leaking_group_is_a_reason():
    leak = Score(metric="copy_risk", subgroup="west", **risk(0.3, 0.5))
    candidate = decided(extra=[leak, Score(metric="idr", detail="age", value=0.9)], by="region")
    assert candidate.verdict == "pass"
    assert candidate.reasons[1] == "By region, people are copied beyond the limit in 'west' (40.0%)."


@pytest.mark.parametrize(
    ("loss", "copy_risk", "expected"),
    [
        (0.01, risk(-0.01, 0.01), "other"),
        (0.01, risk(0.005, 0.02), "honest"),
        (0.019, risk(-0.01, 0.05), "honest"),
        (0.019, risk(-0.01, 0.01), "other"),
    ],
    ids=["more faithful", "surely copies", "a close contest, and may copy", "a close contest"],
)
@pytest.mark.parametrize("metric", ["copy_risk", "near_copy_risk"])
def test_copying_buys_no_preference(loss, copy_risk, expected, metric):
    scores = {
        "other": scores_with({"hellinger_mean": {"value": loss}, metric: copy_risk}),
        "honest": scores_with({"hellinger_mean": {"value": 0.02}}),
    }
    standings = {name: Standing.of(own, [], [], 4000) for name, own in scores.items()}
    assert preferred(standings) == expected


@pytest.mark.parametrize(("true", "shown", "expected"), [(0.05, 0.5, "pass"), (0.3, 0.05, "inconclusive")])
def test_precision_is_judged_on_the_true_interval_and_not_on_the_one_shown(true, shown, expected):
    own, blurred = ({"membership_tpr": {"value": 0.01, "low": 0, "high": high}} for high in (true, shown))
    assert decided(own, shown=blurred).verdict == expected


@pytest.mark.parametrize("shown", [risk(0, 0.4), {"note": "Withheld."}, None])
def test_no_stored_score_hides_a_failure_or_gives_the_true_one_away(shown):
    true = {"near_copy_risk": risk(0.123456, 0.2), "membership_risk": risk(-0.01, 0.3)}
    evidence = saved(true, shown={"near_copy_risk": shown})
    judged = judge(evidence, POLICY)
    assert (judged.verdict, judged.reasons[0].code, judged.reasons[0].metric) == (
        "fail",
        "over_limit",
        "near_copy_risk",
    )
    assert "0.123456" not in repr((judged, evidence.facts)) and all_words(judged.reasons)


def test_the_same_evidence_can_be_judged_by_another_policy():
    evidence = saved({"dcr_share": {"value": 0.95}})
    stricter = replace(POLICY, rules=(*POLICY.rules, Rule("dcr_share", 0.9, "where found", error_share=0)))
    assert [judge(evidence, policy).verdict for policy in (POLICY, stricter)] == ["pass", "fail"]
    assert all_words(judge(evidence, stricter).reasons)[0] == ["dcr_share is 0.95, above the limit of 0.9."]
