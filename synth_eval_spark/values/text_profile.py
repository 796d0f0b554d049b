"""What the distinct spellings of a text column say about it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synth_eval_spark.arrays import Ints
from synth_eval_spark.model.summary import Key, Partial
from synth_eval_spark.values.canonical import Conventions, Notation
from synth_eval_spark.values.decoding import Vocabulary, joined
from synth_eval_spark.values.partial_dates import YEAR_ALONE
from synth_eval_spark.values.text import (
    BLANK_WORDS,
    WORDS_IN_A_PHRASE,
    Clue,
    code_clues,
    could_be_partial_dates,
    count_words,
    matches,
    read_text,
)

MOST_WORDS = 3  # More distinct words than this among numbers make a column text.
_MOST_SPELLINGS = 4096
MOST_SPELLING_BYTES = 2**18
LONGEST_WORD = 80
_WORDS_LISTED = 16
_NO_DIGITS = 2**31


@dataclass(frozen=True)
class TextProfile:
    rows: Ints  # By Notation.
    distinct: Ints  # Spellings, by Notation.
    clues: Clue
    # Rows by word, for the first few in sorted order: enough to tell if there are too many.
    words: dict[str, int] = field(repr=False)
    blank_words: dict[str, int] = field(repr=False)  # Rows by word, for those of BLANK_WORDS.
    like_dates: int  # Spellings that were not read as dates, but are shaped like a date known in part.
    like_years: int  # Those of them that are a year alone.
    shortest_digits: int
    longest_padded: int
    sentences: int  # Spellings of several words.
    lone_sentences: int  # Those that one row alone has.
    word_count: int  # In all the rows.
    vocabulary: Vocabulary | None  # None if there are too many to carry.

    def __add__(self, other: "TextProfile") -> "TextProfile":
        return TextProfile(
            self.rows + other.rows,
            self.distinct + other.distinct,
            self.clues | other.clues,
            _first_words(Counter(self.words) + Counter(other.words)),
            dict(Counter(self.blank_words) + Counter(other.blank_words)),
            self.like_dates + other.like_dates,
            self.like_years + other.like_years,
            min(self.shortest_digits, other.shortest_digits),
            max(self.longest_padded, other.longest_padded),
            self.sentences + other.sentences,
            self.lone_sentences + other.lone_sentences,
            self.word_count + other.word_count,
            _together(self.vocabulary, other.vocabulary),
        )

    def without(self, blanks: Iterable[str]) -> "TextProfile":
        """The profile once these words, from `words` or `blank_words`, are read as missing."""
        listed = self.words | self.blank_words
        gone = {word: listed[word] for word in blanks if word in listed}
        moved = np.zeros(len(Notation), np.int64)
        moved[[Notation.WORD, Notation.MISSING]] = -1, 1
        words, blank_words = (
            {word: rows for word, rows in own.items() if word not in gone} for own in (self.words, self.blank_words)
        )
        rows, distinct = self.rows + moved * sum(gone.values()), self.distinct + moved * len(gone)
        return replace(self, rows=rows, distinct=distinct, words=words, blank_words=blank_words)


TEXT_PROFILE: Key[TextProfile] = Key("text profile")


def text_profile(vocabulary: Vocabulary, conventions: Conventions) -> TextProfile:
    # Day first is a guess, made only so that 03/04/2020 counts as a date. The clues settle the true order.
    values, clues = read_text(vocabulary.texts, replace(conventions, day_first=True))
    assert values.text is not None
    is_word = values.notation == Notation.WORD
    words = pa.table({"word": values.text.filter(pa.array(is_word)), "rows": vocabulary.rows[is_word]})
    words = words.group_by("word", use_threads=False).aggregate([("rows", "sum")])
    first = words.sort_by("word").slice(0, _WORDS_LISTED).to_pylist()
    blanks = words.filter(pc.is_in(words["word"], pa.array(BLANK_WORDS))).to_pylist()
    like_dates = could_be_partial_dates(values.text, values.notation, conventions.date_format)
    length = pc.binary_length(values.text).to_numpy()
    digits = matches(values.text, "^[0-9]+$") & (values.notation != Notation.MISSING)
    word_counts = count_words(values.text) * is_word
    return TextProfile(
        rows=np.bincount(values.notation, vocabulary.rows, len(Notation)).astype(np.int64),
        distinct=np.bincount(values.notation, minlength=len(Notation)),
        clues=clues | code_clues(values.text),
        words={word["word"][:LONGEST_WORD]: word["rows_sum"] for word in first},
        blank_words={word["word"]: word["rows_sum"] for word in blanks},
        like_dates=int(like_dates.sum()),
        like_years=int(matches(values.text.filter(pa.array(like_dates)), YEAR_ALONE).sum()),
        shortest_digits=int(length[digits].astype(np.int64).min(initial=_NO_DIGITS)),
        longest_padded=int(length[values.notation == Notation.PADDED].max(initial=0)),
        sentences=int((word_counts >= WORDS_IN_A_PHRASE).sum()),
        lone_sentences=int(((word_counts >= WORDS_IN_A_PHRASE) & (vocabulary.rows == 1)).sum()),
        word_count=int(word_counts @ vocabulary.rows),
        vocabulary=_if_few(vocabulary),
    )


def profile_columns(conventions: Conventions, batches: Iterable[pa.RecordBatch]) -> Iterator[Partial]:
    """From rows of (position, text, hash, rows), each spelling once."""
    for table in joined(batches):
        columns = table["position"].to_numpy()
        for column in np.unique(columns).tolist():
            part = table.filter(pa.array(columns == column))
            texts = part["text"].combine_chunks().cast(pa.string())
            vocabulary = Vocabulary(part["hash"].to_numpy(), texts, part["rows"].to_numpy())
            yield TEXT_PROFILE.at(column).holding(text_profile(vocabulary, conventions))


def _first_words(words: Counter[str]) -> dict[str, int]:
    return dict(sorted(words.items())[:_WORDS_LISTED])


def _if_few(vocabulary: Vocabulary) -> Vocabulary | None:
    size = pc.sum(pc.binary_length(vocabulary.texts)).as_py() or 0
    return vocabulary if len(vocabulary.hashes) <= _MOST_SPELLINGS and size <= MOST_SPELLING_BYTES else None


def _together(first: Vocabulary | None, second: Vocabulary | None) -> Vocabulary | None:
    if first is None or second is None:
        return None
    texts = pa.concat_arrays([first.texts, second.texts])
    return _if_few(Vocabulary(np.r_[first.hashes, second.hashes], texts, np.r_[first.rows, second.rows]))
