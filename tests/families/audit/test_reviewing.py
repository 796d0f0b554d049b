"""From an attacker's ranking to the scores and the words, without an engine."""

from dataclasses import replace

import numpy as np
import pytest

from synth_eval_spark.api.options import parse_settings
from synth_eval_spark.counting.counts import Common
from synth_eval_spark.families.audit import scoring
from synth_eval_spark.families.audit.curve import Curve
from synth_eval_spark.families.audit.family import Audit
from synth_eval_spark.families.audit.found import Audited
from synth_eval_spark.families.audit.ranked import Attack
from synth_eval_spark.families.audit.surest import Surest
from synth_eval_spark.families.base import Case, Scoring
from synth_eval_spark.model.facts import Facts, Sizes
from synth_eval_spark.model.policy import POLICY
from synth_eval_spark.model.roles import REAL, TableId
from synth_eval_spark.model.scores import Score, Scores
from synth_eval_spark.report.reasons import all_words
from synth_eval_spark.secrecy.blurring import Blur
from synth_eval_spark.values.columns import Profile
from synth_eval_spark.verdict.advice import Standing, preferred
from synth_eval_spark.verdict.gathering import as_saved
from synth_eval_spark.verdict.judge import Evidence, judge, trials
from tests.support.rankings import entries, shifted

TABLE = TableId("synthetic", "")
PEOPLE = 8000


def ranking(by=0.0, share=1.0):
    return shifted(np.random.default_rng(1), PEOPLE, 2000, by, share)


@pytest.fixture(autouse=True)
def without_the_linkage(monkeypatch):
    monkeypatch.setattr("synth_eval_spark.families.audit.few.reporting.FEWEST_PEOPLE", 10**9)


def judged(attack, **options):
    limits = dict.fromkeys(("idr", "membership_risk", "source_risk")) | options.pop("limits", {})
    settings, found = parse_settings(options | {"limits": limits}), Audited({}, {TABLE: attack})
    common = replace(Common(Profile([], [], {}), {}, None, {}, {}, {}, "used"), rows={REAL: PEOPLE})
    run = Scoring(common, settings)
    scores = Scores(list(Audit().score(found, TABLE, run)), "")
    true = Evidence("", scores, Facts(sizes=Sizes(PEOPLE, PEOPLE, 2000, None)), "used", settings)
    checks = {each.check.metric: each.check for each in trials(true, POLICY)}
    review = Audit().review(found, Case(TABLE, scores, Scores([], ""), checks, True, run))
    judgement = judge(as_saved(true, scores, [review]), POLICY)
    reasons, steps = all_words(judgement.reasons, is_plain=True)
    return judgement.verdict, " ".join(reasons + steps), Standing.of(scores, [review], [], PEOPLE)


@pytest.mark.parametrize(
    ("attack", "verdict", "words"),
    [
        (Attack(ranking()), "pass", "while wrongly naming 1% of others; another attack may do better"),
        (Attack(ranking(0.17)), "pass", "It tilts towards the people that it was trained on"),
        (Attack(ranking(0.45)), "fail", "It shows who was in the real table: an attack ranks a real person above"),
        (Attack(ranking(9, 0.1)), "fail", "It shows who was in the real table: an attack names 1"),
        (Attack(ranking(9, 0.012)), "fail", "real people beyond chance, at odds of four to one or better"),
        (Attack(ranking(), ranking(9, 0.1), ranking()), "fail", "by itself it would not fail this check"),
        (Attack(ranking(), ranking(9, 0.012), ranking()), "fail", "by itself it would not fail this check"),
        (Attack(ranking(), ranking(9, 0.1), ranking(9, 0.1)), "fail", "Tell whoever approved the earlier releases"),
    ],
)
def test_what_is_said_of_a_ranking(attack, verdict, words):
    found, said, _ = judged(attack)
    assert found == verdict and words in said


def test_a_random_ranking_is_said_to_have_no_tilt():
    assert "tilts" not in judged(Attack(ranking()))[1]


def test_people_who_are_picked_out_within_a_looser_limit_are_said():
    verdict, said, _ = judged(Attack(ranking(9, 0.012)), limits={"exposed_people": 500})
    assert verdict == "pass" and "can be picked out at odds of four to one" in said


def test_earlier_releases_can_not_refute_a_claim():
    loose = dict.fromkeys(("membership_tpr", "exposed_people"))
    assert judged(Attack(ranking(), ranking(9, 0.05), ranking()), epsilon=0.5, limits=loose)[0] == "pass"
    assert judged(Attack(ranking(9, 0.05)), epsilon=0.5, limits=loose)[0] == "fail"


@pytest.mark.parametrize(("loss", "expected"), [(0.01, "tilted"), (0.019, "level")])
def test_a_tilt_costs_the_preference_only_in_a_close_contest(loss, expected):
    level, tilted = (judged(Attack(ranking(by)))[2] for by in (0, 0.15))
    standings = {"tilted": replace(tilted, loss=loss), "level": replace(level, loss=0.02, leeway=0.002)}
    assert preferred(standings) == expected


def test_the_way_that_is_sure_of_more_people_counts_and_the_upper_end_holds_for_both():
    linked = Score(metric="exposed_people", value=60, low=45, high=70, rows=5000)
    fewer, more = (scoring.stronger(linked, found, 4000) for found in (Surest(50, 20, 90), Surest(65, 50, 66)))
    assert [(each.value, each.low, each.high) for each in (fewer, more)] == [(60, 45, 90), (65, 50, 70)]


@pytest.mark.parametrize("metric", scoring.FORMULAS)
def test_a_shown_score_does_not_count_the_few_who_share_a_rare_row(metric):
    curves = [Curve.of(entries((few, 0), (2000 - few, 500), (2000, 500))) for few in (1, 2, 3)]
    exact, shown = ([scoring._score(metric, each, Blur(least)) for each in curves] for least in (1, 10))
    assert len({each.value for each in exact}) == 3 and shown[0] == shown[1] == shown[2]
    assert all(rough.low <= true.low and true.high <= rough.high for true, rough in zip(exact, shown, strict=True))
