"""The policy's table, and that its error shares are those of the tests as they are made."""

from statistics import NormalDist

import numpy as np
import pytest
from scipy.stats import binom

from synth_eval_spark.families.audit.curve import Curve, membership_auc, membership_tpr
from synth_eval_spark.families.audit.linkage.ranking import ALARM, DetectionCurve
from synth_eval_spark.families.identifiers import formulas as identifiers
from synth_eval_spark.families.registry import METRICS
from synth_eval_spark.model.chance import excess
from synth_eval_spark.model.policy import POLICY, Rule
from tests.support.processes import ROOT
from tests.support.rankings import shifted

WITH, WITHOUT = POLICY.rules_for(True), POLICY.rules_for(False)


@pytest.mark.parametrize("use_holdout", [True, False])
def test_the_table_is_whole_and_within_its_budget(use_holdout):
    rules = POLICY.rules_for(use_holdout)
    assert len(rules) == sum(rule.is_for(use_holdout) for rule in POLICY.rules) and set(rules) <= set(METRICS)
    assert not any(rules[rule.backs].backs for rule in rules.values() if rule.backs)
    assert {name for rule in rules.values() for name in (rule.repeats, *rule.dropped_with) if name} <= set(rules)
    assert sum(rule.error_share for rule in rules.values()) <= POLICY.error_budget + 1e-12


def test_a_risk_s_share_is_its_interval_s_level_times_its_tries():
    rows = 10**8  # So many that the interval is the normal one.
    level = NormalDist().cdf(excess("", 0.5, rows, 0.5, rows).low * 0.5 / (0.5 / rows) ** 0.5)
    once = dict.fromkeys(("copy_risk", "near_copy_risk", "near_source_risk", "disguised_copy_risk"), 1)
    more = {"unique_copy_risk": 1}
    for rules, tries in ((WITHOUT, once), (WITH, once | more)):
        shares = {metric: rules[metric].error_share for metric in tries}
        assert shares == pytest.approx({metric: level * count for metric, count in tries.items()}, rel=1e-3)


@pytest.mark.parametrize(("chance", "times"), [(0.01, 1), (0.1, 1), (0.5, 1), (0.7, 1), (0.95, 1.5)])
def test_a_table_with_no_leak_fails_a_risk_within_its_share(chance, times):
    """Exactly, over every count that 400 real people and 100 of the holdout's could give.

    The interval is an approximation, which is a little short where chance matches nearly all of a small holdout.
    """
    real, holdout = (binom.pmf(np.arange(rows + 1), rows, chance) for rows in (400, 100))
    rule, failing = WITH["copy_risk"], 0
    for found in np.flatnonzero(real > 1e-9):
        for control in np.flatnonzero(holdout > 1e-9):
            low = excess("", found / 400, 400, control / 100, 100).low or 0
            failing += real[found] * holdout[control] * (low > rule.limit)
    assert failing <= times * rule.error_share


@pytest.mark.parametrize(("real", "holdout"), [(40, 10), (100, 100), (400, 100), (2400, 600)])
def test_a_random_ranking_fails_the_audit_within_its_shares(real, holdout):
    """The area's error is doubled in variance, as cross-fitting may make it."""
    rng, draws, failures = np.random.default_rng(0), 1500, 0
    for _ in range(draws):
        curve = Curve.of(shifted(rng, real, holdout))
        area = membership_auc(curve)
        failures += area.low + (2**0.5 - 1) * (area.value - 0.5) > WITH["membership_auc"].limit
        failures += membership_tpr(curve).low > WITH["membership_tpr"].limit
    assert failures <= draws * (WITH["membership_auc"].error_share + WITH["membership_tpr"].error_share)


def test_an_identifier_s_share_covers_its_controls():
    """Either the holdout or one other control can raise the alarm."""
    most = identifiers._HOLDOUT_ALARMS + max(identifiers._DECOY_ALARMS, identifiers._REPEAT_ALARMS)
    assert WITH["identifier_risk"].error_share == pytest.approx(most, abs=5e-4)
    assert WITH["identifier_risk"].error_share >= most


def alarms_at_any_depth(odds, depth=600):
    """The exact chance that a ranking by chance raises the alarm somewhere."""
    quiet, share = np.ones(1), odds / (1 + odds)
    for people in range(1, depth):
        quiet = np.convolve(quiet, [1 - share, share])
        found = np.arange(people + 1)
        quiet[DetectionCurve(None, found, people - found, odds).p_values < ALARM] = 0
    return 1 - quiet.sum()


def test_the_share_of_exposed_people_covers_every_depth_of_its_seven_curves():
    worst = max(alarms_at_any_depth(odds) for odds in (0.02, 0.1, 0.25, 1, 1.6, 4, 9))
    assert WITH["exposed_people"].error_share / 2 < 7 * worst <= WITH["exposed_people"].error_share


@pytest.mark.parametrize(
    ("limit", "role", "backs"), [(None, "required", None), (None, "backup", None), (0, "required", "idr")]
)
def test_a_rule_that_can_t_be_applied_is_refused(limit, role, backs):
    with pytest.raises(ValueError, match="In the rule for dcr_share"):
        Rule("dcr_share", limit, role, error_share=0, backs=backs)


def test_the_manual_has_every_rule():
    rows = [line.split("|")[1:-1] for line in (ROOT / "docs/verdict.md").read_text().splitlines() if line[:1] == "|"]
    for rule in (rule for rule in POLICY.rules if rule.role != "retired"):
        _, limit, _, _, precision, share = next(row for row in rows if f"`{rule.metric}`" in row[0])
        assert (rule.limit is None or rule.limit == float(limit.split()[0])) and rule.error_share == float(share)
        assert rule.precision is None or rule.precision == float(precision)
