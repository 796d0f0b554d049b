"""One column's values by their class: a band, a month or year, a prefix, or a broader category.

A class is written as its lower end, its first day, or its text. Words that fit no class stay as they are.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from synth_eval_spark.arrays import Flags, Floats, Ints, record_batch
from synth_eval_spark.values.band_labels import Span, span_of
from synth_eval_spark.values.canonical import MISSING, Conventions, Notation, Values, number_keys
from synth_eval_spark.values.decoding import joined, read_column
from synth_eval_spark.values.generalise import Bands, Generalisation, Period, Recoding
from synth_eval_spark.values.parsing import DAY, OPEN_END, OPEN_START, date_label
from synth_eval_spark.values.text import BLANK_WORDS, as_strings, fold, matches, read_text

SURVEY_SCHEMA = "place long, class long, value long, odd boolean, straddling string, number double, rows long"
WHOLE_CLASS = MISSING  # In place of a value's key, for one that names its class and says no more.
UNFIT = MISSING  # In place of a class's key, for a value to which the rule does not apply.
_LONGER_THAN_A_MONTH = r"^[0-9]{4}(\.0)?$|q[1-4]"
_FILLER = re.compile(r"[-*x0_#?. ]*")


class Extent(NamedTuple):
    """Of real's numbers. A label such as 85+ is one band only if real has no one past that band."""

    least: float = math.nan
    most: float = math.nan
    whole: bool = True


@dataclass(frozen=True)
class Classes:
    """For each distinct stored value."""

    written: pa.Array
    key: Ints  # The class's.
    value: Ints  # The value's own key.
    odd: Flags  # It is no usual way to write its class, so it may be one person's true value.
    straddles: Flags
    is_missing: Flags
    number: Floats


@dataclass(frozen=True)
class Coarsener:
    rule: Generalisation
    conventions: Conventions
    stored: str  # The SQL type.
    extent: Extent = field(default_factory=Extent)
    is_coarse: bool = False  # So a mapping's target is that target, even if the mapping also has it as a source.

    @property
    def written(self) -> str:
        if self.stored == "string" or isinstance(self.rule, Recoding):
            return "string"
        return "date" if isinstance(self.rule, Period) else "double"

    def classes(self, column: pa.Array) -> tuple[Classes, Ints]:
        """Also gives each row's place among them."""
        stored = pc.unique(column)
        values = read_column(stored, self.conventions)
        values = values if values.index is None else values.take(values.index)
        if isinstance(self.rule, Recoding):
            found = self._recoded(self.rule, values)
        elif isinstance(self.rule, Period):
            found = self._in_periods(self.rule, values, stored)
        else:
            found = self._in_bands(self.rule, values, stored)
        return found, pc.index_in(column, stored).to_numpy()

    def _in_bands(self, bands: Bands, values: Values, stored: pa.Array) -> Classes:
        number = np.where(values.notation == Notation.DATE, np.nan, values.number)
        inside, value, straddles = number.copy(), values.key.copy(), np.zeros(len(number), bool)
        odd = ~_stands_for_its_band(bands, number)
        for entry, span in self._labels(values):
            inside[entry], fills, straddles[entry] = _placed(span, bands, self.extent)
            number[entry], odd[entry] = np.nan, not fills
            value[entry] = WHOLE_CLASS if fills else value[entry]
        starts, is_missing = _starts(bands, inside), values.key == MISSING
        written = pa.array(starts, from_pandas=True)
        if self.stored == "string":
            written = _over_the_words(map(_without_a_mark, starts.tolist()), stored, is_missing)
        return Classes(written, number_keys(starts), value, odd, straddles, is_missing, number)

    def _labels(self, values: Values) -> Iterator[tuple[int, Span]]:
        if values.text is not None:
            words = np.flatnonzero(values.notation == Notation.WORD)
            spans = (span_of(text, self.conventions.decimal) for text in as_strings(values.text.take(words)))
            yield from ((entry, span) for entry, span in zip(words.tolist(), spans, strict=True) if span)

    def _in_periods(self, period: Period, values: Values, stored: pa.Array) -> Classes:
        is_date, is_missing = (values.notation == Notation.DATE) & (values.key != MISSING), values.key == MISSING
        instants = np.where(is_date, values.key, 0)
        unit = instants.astype("datetime64[us]").astype(f"datetime64[{period.unit[0].upper()}]")
        starts, ends = (each.astype("datetime64[us]").astype(np.int64) for each in (unit, unit + 1))
        is_open = (instants >= OPEN_END) | (instants <= OPEN_START)
        starts = np.where(is_open, instants // DAY * DAY, starts)
        is_central = (np.abs(instants - (starts + ends) // 2) <= 2 * DAY) & (instants % (DAY // 2) == 0)
        is_usual = is_open | is_central | (instants == starts) | (instants == ends - DAY)
        straddles = np.zeros(len(starts), bool)
        if values.text is not None and period.unit == "month":
            straddles = is_date & matches(values.text, _LONGER_THAN_A_MONTH)
        written = pa.array((starts // DAY).astype(np.int32), mask=~is_date).cast(pa.date32())
        if self.stored == "string":
            days = (date_label(start) if fits else None for start, fits in zip(starts, is_date, strict=True))
            written = _over_the_words(days, stored, is_missing)
        key, no_numbers = np.where(is_date, starts, UNFIT), np.full(len(starts), np.nan)
        return Classes(written, key, values.key, ~is_usual, straddles, is_missing, no_numbers)

    def _recoded(self, rule: Recoding, values: Values) -> Classes:
        if rule.prefix:
            texts = [self._code(text, rule.prefix) for text in _texts(values)]
            labels = [text if text in BLANK_WORDS else text[: rule.prefix].strip() for text in texts]
            odd = np.array([not _FILLER.fullmatch(text[len(own) :]) for text, own in zip(texts, labels, strict=True)])
            value = np.where(odd, values.key, WHOLE_CLASS)
        else:
            labels, odd = self._mapped(rule, values)
            value = values.key
        is_missing = values.key == MISSING
        written = pa.array(labels, pa.string(), mask=is_missing)
        # As real's labels will be read, so that 1 and 1.0 are one class.
        key = read_text(written, Conventions(keep_zeros=True, dotted_codes=bool(rule.prefix)))[0].key
        nowhere = np.zeros(len(key), bool)
        return Classes(written, key, value, odd, nowhere, is_missing, np.full(len(key), np.nan))

    def _code(self, text: str, prefix: int) -> str:
        """With any leading zeros that it lost as a number."""
        if not (self.conventions.code_width and text.isdigit()):
            return text
        is_a_prefix = self.is_coarse and len(text) <= prefix
        return text.zfill(min(prefix, self.conventions.code_width) if is_a_prefix else self.conventions.code_width)

    def _mapped(self, rule: Recoding, values: Values) -> tuple[list[str], Flags]:
        sources, targets = (fold(pa.array(side, pa.string())) for side in zip(*rule.mapping, strict=True))
        plain = replace(self.conventions, missing=(), date_format=None, decimal=".")
        sides = (read_text(side, plain)[0].key.tolist() for side in (sources, targets))
        by_source, by_target = (dict(zip(keys, targets.to_pylist(), strict=True)) for keys in sides)
        known = by_source | by_target if self.is_coarse else by_target | by_source
        keys = values.key.tolist()
        labels = [known.get(key, label or "") for key, label in zip(keys, values.labels(), strict=True)]
        return labels, np.array([key in by_source and key not in by_target for key in keys], bool)


def _texts(values: Values) -> list[str]:
    """As written, since a prefix is of the characters. Dates and 123.0 are written in one way first."""
    labels = [label or "" for label in replace(values, code_width=0).labels()]
    if values.text is None:
        return labels
    is_rewritten = (values.notation == Notation.DATE) | matches(values.text, r"^[0-9]{4,}\.0$")
    return as_strings(pc.if_else(is_rewritten, pa.array(labels, pa.string()), values.text))


def _over_the_words(texts: Iterable[str | None], stored: pa.Array, is_missing: Flags) -> pa.Array:
    return pc.if_else(is_missing, None, pc.coalesce(pa.array(list(texts), pa.string()), stored.cast(pa.string())))


def _without_a_mark(number: float) -> str | None:
    """A point could be taken for thousands, or be taken to show how the table's other columns are written."""
    if math.isnan(number):
        return None
    whole, _, fraction = np.format_float_positional(number, trim="-").partition(".")
    return f"{int(whole + fraction)}e-{len(fraction)}" if fraction else whole


def _starts(bands: Bands, numbers: Floats) -> Floats:
    starts = bands(Values(numbers, np.full(len(numbers), Notation.NUMBER))).number
    return np.where(starts % 1 == 0, starts, np.round(starts, 10))


def _ends(bands: Bands, numbers: Floats) -> tuple[Floats, Floats]:
    """Of each number's band. They are infinite before the first cut and after the last."""
    if bands.width:
        starts = _starts(bands, numbers)
        return starts, np.round(starts + bands.width, 10)
    edges, places = np.array([-np.inf, *bands.cuts, np.inf]), np.searchsorted(bands.cuts, numbers, "right")
    return edges[places], edges[places + 1]


def _stands_for_its_band(bands: Bands, numbers: Floats) -> Flags:
    """It is an end or the middle, or in a band without an end, has two figures at most."""
    low, high = _ends(bands, numbers)
    with np.errstate(invalid="ignore", divide="ignore"):
        middle, size = (low + high) / 2, 10 ** (np.floor(np.log10(np.abs(numbers))) - 1)
        is_round = (numbers == 0) | (np.round(numbers / size, 6) % 1 == 0)
    usual = (low, middle, middle - 0.5, middle + 0.5, high - 1)
    keys = number_keys(numbers)
    return np.any([keys == number_keys(each) for each in usual], axis=0) | (np.isinf(high - low) & is_round)


def _placed(span: Span, bands: Bands, extent: Extent) -> tuple[float, bool, bool]:
    """A number in a label's band, whether the label fills that band, and whether it reaches into another."""
    first, end = span.first(extent.whole), span.end(extent.whole)
    last = end - 1e-7 * max(abs(end), 1) if math.isfinite(end) else end
    inside = float(np.fmax(first, min(extent.least, last)))
    inside = inside if math.isfinite(inside) else last
    low, high = (float(each[0]) for each in _ends(bands, np.array([inside])))
    from_the_start = first <= low or first <= extent.least
    to_the_end = end >= high - (not extent.whole) * min(1, (high - low) / 5) or end > extent.most or math.isinf(high)
    ends_there = end <= high or (span.is_loose and from_the_start and span.high == high)
    has_no_more = math.isinf(end) if math.isnan(extent.most) else extent.most < high
    return inside, from_the_start and to_the_end, not (ends_there or has_no_more)


def survey(coarseners: Mapping[int, Coarsener], batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """A row for each batch's distinct values that are not missing."""
    for table in joined(batches):
        for column, (place, coarsener) in zip(table.columns, coarseners.items(), strict=True):
            stored = column.combine_chunks()
            found, index = coarsener.classes(stored)
            labels = pa.nulls(len(found.key), pa.string())
            if found.straddles.any():
                labels = pc.if_else(found.straddles, pc.unique(stored).cast(pa.string()), None)
            value = pa.array(found.value, mask=found.value == WHOLE_CLASS)
            parts = found.key, value, found.odd, labels, pa.array(found.number, from_pandas=True), np.bincount(index)
            yield record_batch(SURVEY_SCHEMA, place, *parts).filter(pa.array(~found.is_missing))


def coarsen(coarseners: Mapping[str, Coarsener], batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """By slot. The other columns pass through."""
    for table in joined(batches):
        for slot, coarsener in coarseners.items():
            found, index = coarsener.classes(table[slot].combine_chunks())
            table = table.set_column(table.column_names.index(slot), slot, found.written.take(index))
        yield from table.to_batches()
