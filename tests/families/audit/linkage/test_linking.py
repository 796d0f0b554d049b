"""Fingerprints to pairs, against plain dictionaries."""

import re
from collections import defaultdict
from functools import reduce
from operator import add

import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from synth_eval_spark.engine.shuffle.buckets import records_of
from synth_eval_spark.families.audit.linkage.linking import (
    A_FEW,
    FINGERPRINT,
    LOOKALIKES,
    PAIR,
    PROBES,
    Shortlist,
    pairs_in,
    shared,
    shared_pairs_in,
    thinned,
)
from synth_eval_spark.families.audit.linkage.summed.phrases import phrases
from synth_eval_spark.values.text import fold


def slow_pairs(fingerprinted):
    holders = defaultdict(lambda: defaultdict(list))
    for digest, row, _, source in fingerprinted.tolist():
        holders[digest][source].append(row)
    for by_source in holders.values():
        people = [(side, row) for side in range(PROBES) for row in sorted(by_source.pop(side, []))]
        side, person = people[0] if people else (None, None)
        if len(people) == 2:
            yield LOOKALIKES, person, side, people[1][1]
        if 1 <= len(people) <= 3 and all(row == person for _, row in people):
            side = people[person % len(people)][0]
            for source, rows in by_source.items():
                yield from ((source, person, side, row) for row in set(sorted(rows)[:4]))


@given(st.integers(0, 999), st.sampled_from([0, 1, 2, 40, 400]), st.integers(1, 5))
def test_hits_and_lookalikes_are_those_of_a_plain_join_however_the_rows_are_batched(seed, count, batches):
    rng = np.random.default_rng(seed)
    sources = rng.choice(5, count, p=[0.1, 0.05, 0.05, 0.6, 0.2])
    fingerprinted = records_of(
        FINGERPRINT,
        digest=rng.integers(-15, 15, count),
        row=rng.integers(0, rng.choice([2, 9]), count),
        bits=1,
        source=sources,
    )
    parts = [
        thinned(part[part["source"] == source])
        for part in np.array_split(fingerprinted, batches)
        for source in range(5)
    ]
    assert sorted(pair[:4] for pair in pairs_in(np.concatenate(parts)).tolist()) == sorted(slow_pairs(fingerprinted))


@given(st.integers(0, 999), st.integers(1, 6))
def test_shortlists_add_up_to_the_rarest_pairs_in_any_order(seed, parts):
    rng, pairs = np.random.default_rng(seed), np.zeros(200, PAIR)
    pairs["person"], pairs["row"], pairs["bits"] = rng.integers(0, 12, (3, 200))
    best = {(person, row): bits for _, person, _, row, bits in sorted(pairs.tolist(), key=lambda pair: pair[4])}
    expected = sorted((-bits, *pair) for pair, bits in best.items())
    found = reduce(add, (Shortlist.of(part, 20, 20) for part in np.array_split(pairs, parts)))
    assert [(-bits, person, row) for _, person, _, row, bits in found.pairs.tolist()] == expected[:20]
    assert found.cutoff == -expected[20][0]


@given(
    st.lists(st.lists(st.sampled_from(["a", "B", "b,", "(c)", "é", "-", "7"]), max_size=8).map(" ".join), max_size=6)
)
def test_phrases_are_runs_of_four_words_whatever_the_case_and_punctuation(texts):
    expected, found = defaultdict(set), defaultdict(set)
    for place, text in enumerate(texts):
        words = re.findall(r"\w+", text.lower())
        for start in range(max(len(words) - 3, 1) if words else 0):
            expected[tuple(words[start : start + 4])].add(place)
    places, digests = phrases(fold(pa.array(texts, pa.string())))
    for place, digest in zip(places.tolist(), digests.tolist(), strict=True):
        found[digest].add(place)
    assert sorted(map(sorted, found.values())) == sorted(map(sorted, expected.values()))
    assert len(places) == sum(map(len, expected.values()))


def test_a_script_without_spaces_has_phrases_too():
    places, digests = phrases(fold(pa.array(["患者は昨日退院した", "なお患者は昨日退院"])))
    assert len(set(digests[places == 0]) & set(digests[places == 1])) == 4


@given(st.integers(0, 999), st.sampled_from([0, 1, 40, 400]))
def test_what_a_few_people_share_is_that_of_the_one_with_the_lowest_digest(seed, count):
    rng, holders = np.random.default_rng(seed), defaultdict(list)
    digests, sources = rng.integers(-20, 20, count), rng.choice([0, 1, 3, 4], count, p=[0.6, 0.2, 0.1, 0.1])
    records = records_of(FINGERPRINT, digest=digests, row=rng.permutation(count), bits=1, source=sources)
    for digest, row, _, source in records.tolist():
        holders[digest].append((row, source))
    expected = [
        (shared(source), *min(people), row)
        for own in holders.values()
        if 2 <= len(people := [each for each in own if each[1] < PROBES]) <= A_FEW
        for row, source in own
        if source > PROBES
    ]
    assert sorted(pair[:4] for pair in shared_pairs_in(records).tolist()) == sorted(expected)
