"""The fingerprints of free text: each run of four words."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synth_eval_spark.arrays import Array, Ints, digest, distinct, order_by, run_starts
from synth_eval_spark.engine.shuffle.buckets import records_of
from synth_eval_spark.families.audit.linkage.linking import A_FEW, FINGERPRINT, once_each, thinned
from synth_eval_spark.values.canonical import MISSING, Values
from synth_eval_spark.values.decoding import Batch
from synth_eval_spark.values.person_ids import Owners
from synth_eval_spark.values.text import WORDS_IN_A_PHRASE, word_keys, words

_BYTES_PER_PIECE = 2**21
_BITS = 3  # What each shared phrase counts for. It is one more word of agreement, where two passages overlap.


def phrases(texts: pa.Array) -> tuple[Ints, Ints]:
    """Each distinct phrase of each text: the text's place, and the phrase's digest. A shorter text is one phrase."""
    lists = words(texts)
    vocabulary = pc.list_flatten(lists).dictionary_encode()
    is_word = pc.binary_length(vocabulary.dictionary).to_numpy()[entry := vocabulary.indices.to_numpy()] > 0
    keys, text = word_keys(vocabulary.dictionary)[entry[is_word]], pc.list_parent_indices(lists).to_numpy()[is_word]

    def word_after(step: int) -> Ints:
        later = np.minimum(np.arange(len(keys)) + step, len(keys) - 1)
        return np.where((text[later] == text) & (np.arange(len(keys)) + step < len(keys)), keys[later], 0)

    runs = [word_after(step) for step in range(WORDS_IN_A_PHRASE)]
    starts = distinct(np.r_[np.flatnonzero(runs[-1]), run_starts(text)])
    text, digests = text[starts].astype(np.int64), digest(runs, 0)[starts]
    order = order_by(text, digests)
    first = order[run_starts(text[order], digests[order])]
    return text[first], digests[first]


def _in_pieces(values: Values) -> Iterator[tuple[Ints, pa.Array]]:
    """The rows that have text, and their texts, a few at a time: phrases take far more memory than text does."""
    if values.text is None:  # The column is empty, or holds numbers.
        return
    rows = np.flatnonzero(values.keys() != MISSING)
    entries = values.per_row(np.arange(len(values.text)))[rows]
    piece = np.cumsum(pc.binary_length(values.text).to_numpy()[entries], dtype=np.int64) // _BYTES_PER_PIECE
    for own in np.split(np.arange(len(rows)), run_starts(piece)[1:]):
        yield rows[own], values.text.take(entries[own])


def phrase_fingerprints(source: int, searched: int, owners: Owners, batch: Batch) -> Iterator[Array]:
    """The first `searched` columns are text. The others only tell people apart, and start with the owners' key."""
    rows = owners.ids(batch, searched)
    for values in batch.columns[:searched]:
        for places, texts in _in_pieces(values):
            text, digests = phrases(texts)
            own = records_of(FINGERPRINT, digest=digests, row=rows[places[text]], bits=_BITS, source=source)
            yield thinned(once_each(own) if owners.is_clustered else own, A_FEW + 1)
