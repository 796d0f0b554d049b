"""Dates that are stored as whole numbers, such as 20210314, in a table whose `date_format` says so."""

from dataclasses import replace

from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql import types as T

from synth_eval_spark.engine.table import Content
from synth_eval_spark.values.parsing import digits_in, instants
from synth_eval_spark.values.partial_dates import partial_date
from synth_eval_spark.values.text_profile import MOST_WORDS

_SAMPLE = 1000


def with_digit_dates(content: Content, date_format: str | None) -> Content:
    """Those columns become text, to which the format applies. Amounts and identifiers of that length stay numbers."""
    digits, frame = digits_in(date_format), content.frame
    slots = [each.name for each in frame.schema if isinstance(each.dataType, T.NumericType)]
    if not (date_format and digits and slots):
        return content
    # A day or month that comes first may have lost its leading zero, and an unknown day both of its own.
    shortest = digits - 1 - 2 * date_format.startswith("%d")
    fits = {slot: f"({slot} >= 1e{shortest - 1} and {slot} < 1e{digits} and {slot} % 1 = 0)" for slot in slots}
    any_fit = frame.selectExpr(*(f"bool_or({test})" for test in fits.values())).collect()[0]
    for slot in (slot for slot, found in zip(slots, any_fit, strict=True) if found):
        text = F.expr(f"if({fits[slot]}, lpad(bigint({slot}), {digits}, '0'), string({slot}))")
        if _are_dates(frame.select(text.alias("text")), date_format):
            frame = frame.withColumn(slot, text)
    return replace(content, frame=frame)


def _are_dates(texts: DataFrame, date_format: str) -> bool:
    """Whether a sample of the distinct values are dates, but for a few markers such as 0 or 99999999.

    It is drawn by hash, so that the order of the rows can't matter.
    """
    drawn = texts.where("text != 'NaN'").distinct().orderBy(F.xxhash64("text")).limit(_SAMPLE).collect()
    dates = sum(len(row.text) == digits_in(date_format) and _is_a_date(row.text, date_format) for row in drawn)
    return len(drawn) - dates <= min(MOST_WORDS, dates)


def _is_a_date(text: str, date_format: str) -> bool:
    in_part = partial_date(text, date_format=date_format)
    return instants(text, date_format)[0] is not None or bool(in_part and in_part.instant is not None)
