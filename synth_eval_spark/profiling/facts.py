"""What is known of each real column, and the kind that follows from it."""

from dataclasses import dataclass

from synth_eval_spark.profiling.commonest import Commonest
from synth_eval_spark.profiling.conventions import Contents
from synth_eval_spark.profiling.keys import is_named_like_a_key
from synth_eval_spark.profiling.own_values import (
    IDENTIFIER_SHARE,
    RareValues,
    are_amounts_or_dates,
    are_long,
    are_serial_numbers,
    is_named_like_personal_data,
)
from synth_eval_spark.values.canonical import Kind, Notation, ValueType
from synth_eval_spark.values.columns import LEAST_VALUES, MOST_PLACEHOLDERS, NEARLY_UNIQUE
from synth_eval_spark.values.histogram import FEW_VALUES, NumberProfile
from synth_eval_spark.values.text_profile import TextProfile

_MOST_ROWS_FOR_A_PERSON = 100  # On average.
_PLACEHOLDER_SHARE = 0.5  # Of the rows.
_LEAST_NOTES = 0.1  # Of the rows. The rest may hold stock remarks.


@dataclass
class Facts:
    """Filled in as the scans go."""

    key: str
    name: str
    given: Kind | None
    declared: bool
    texts: TextProfile | None
    contents: Contents
    numbers: NumberProfile | None = None
    distinct: int | None = None
    commonest: Commonest | None = None
    fixes_the_person: bool = False  # Rows that share a value share their quasi-identifiers too.

    @property
    def may_be_numeric(self) -> bool:
        is_quantity = self.contents.mostly in ("number", "date", "time") and not self.contents.codes
        return self.texts is None or (is_quantity and self.given in (None, "numeric"))

    @property
    def present(self) -> int:
        """Rows that are not missing."""
        if self.texts is not None:
            return int(self.texts.rows.sum() - self.texts.rows[Notation.MISSING])
        return self.numbers.rows if self.numbers else 0

    @property
    def filled(self) -> int:
        """Rows that are present, less any words among long numbers, which are placeholders."""
        return self.numbers.rows if self.numbers and self.is_long else self.present

    @property
    def is_whole(self) -> bool:
        return self.numbers is not None and self.numbers.whole and self.contents.mostly == "number"

    @property
    def is_long(self) -> bool:
        if not (self.numbers and self.is_whole):
            return False
        edges = self.numbers.edges
        return are_long([len(f"{abs(edge):.0f}") for edge in edges[len(edges) // 10 + 1 : -1]])  # No placeholder.

    @property
    def is_label(self) -> bool:
        """Text and whole numbers can name a person; fractions, dates and times can't."""
        return self.is_whole or self.numbers is None

    @property
    def may_identify(self) -> bool:
        return self.given is None and not self.declared and self.is_label

    @property
    def placeholder_share(self) -> float:
        """The share of an identifier's rows that may be placeholders. In short numbers, a common 0 marks a measure."""
        return _PLACEHOLDER_SHARE if self.numbers is None or self.is_long else 0

    @property
    def rows(self) -> int:
        """The table's. A column of numbers does not know of those in which it is missing."""
        return int(self.texts.rows.sum()) if self.texts else self.present

    @property
    def own_values(self) -> RareValues | None:
        """Its values, if they look like people's own, however few rows have one."""
        if self.numbers and self.is_whole:
            sample, rows = {f"{value:.0f}": rows for value, rows in self.numbers.sample.items()}, self.numbers.rows
        elif self.commonest and self.numbers is None:
            sample, rows = dict(zip(self.commonest.labels, self.commonest.rows.tolist(), strict=True)), self.present
        else:
            return None
        rare = RareValues.of(sample, self.distinct or 0, rows)
        return rare if rare.are_personal(self.name, self.is_named_like_a_key, self.rows) else None

    @property
    def is_named_like_a_key(self) -> bool:
        return is_named_like_a_key(self.name, self.distinct, self.is_whole)

    @property
    def is_unique(self) -> bool:
        """Whether its values are people's own, and do not show that people have several rows."""
        if self.is_mostly_distinct:
            return True
        # Placeholders are known by their counts, so nothing is settled before those are fetched.
        own = self.own_values if self.commonest else None
        return bool(own and (own.never_repeat or (2 * own.rows < self.rows and not self.is_named_like_a_key)))

    @property
    def is_mostly_distinct(self) -> bool:
        """Whether nearly every value differs, once a few placeholders such as "unknown" are set aside."""
        distinct, rows = self.distinct or 0, self.filled
        for placeholder in [0, *(self.commonest.rows[:MOST_PLACEHOLDERS].tolist() if self.commonest else ())]:
            distinct, rows = distinct - bool(placeholder), rows - placeholder
            if distinct >= IDENTIFIER_SHARE * rows:
                return rows >= max(LEAST_VALUES, (1 - self.placeholder_share) * self.filled)
        return False

    @property
    def has_sentences(self) -> bool:
        """Whether most values differ and have several words, once a few stock remarks are set aside."""
        if self.texts is None or self.numbers is not None:
            return False
        stock = int(self.commonest.rows[:MOST_PLACEHOLDERS].sum()) if self.commonest else 0
        return self.texts.sentences >= max(LEAST_VALUES, (self.present - stock) / 2, _LEAST_NOTES * self.present)

    @property
    def has_notes(self) -> bool:
        """Whether any of it is free text. Long labels from a list differ in that many of them recur."""
        if self.texts is None or self.kind == "numeric":
            return False
        seldom_recur = self.texts.lone_sentences >= max(LEAST_VALUES, NEARLY_UNIQUE * self.texts.sentences)
        return self.kind == "text" or (self.given != "categorical" and (seldom_recur or self.has_sentences))

    @property
    def has_few_rows_for_a_value(self) -> bool:
        """Whether values repeat as little as people's numbers do. `distinct` is None only if there are thousands."""
        return self.distinct is None or self.distinct >= max(LEAST_VALUES, self.filled / _MOST_ROWS_FOR_A_PERSON)

    @property
    def seldom_repeats(self) -> bool:
        return (self.distinct or 0) >= NEARLY_UNIQUE * self.filled

    @property
    def is_serial(self) -> bool:
        if not (self.texts and self.commonest and self.numbers is None and self.has_few_rows_for_a_value):
            return False
        # Dates and amounts have many digits too, and a few stray words can make text of them.
        vocabulary = self.texts.distinct
        are_codes = self.contents.codes or 2 * vocabulary[Notation.WORD] > vocabulary.sum()
        return bool(are_codes and are_serial_numbers(self.commonest.labels))

    @property
    def is_serial_number(self) -> bool:
        if not (self.numbers and self.is_long and self.has_few_rows_for_a_value):
            return False
        return not are_amounts_or_dates([f"{edge:.0f}" for edge in self.numbers.edges[1:-1]])

    @property
    def is_unsettled_key(self) -> bool:
        repeats = self.distinct is None or self.distinct < IDENTIFIER_SHARE * self.filled
        if not (self.may_identify and repeats) or self.is_unique or self.has_sentences:
            return False
        are_serial = self.is_serial or self.is_serial_number or (self.has_few_rows_for_a_value and self.own_values)
        return self.is_named_like_a_key or self.fixes_the_person or bool(are_serial and not self.seldom_repeats)

    @property
    def may_name_people(self) -> bool:
        """Whether a value with many rows could still be one person's, so that it must not be shown."""
        if self.given or not self.is_label:
            return False
        if (own := self.own_values) and (own.form != "words" or is_named_like_personal_data(self.name)):
            return True
        return self.is_named_like_a_key or (self.has_few_rows_for_a_value and not self.declared)

    @property
    def kind(self) -> Kind:
        if self.given:
            return self.given
        if self.may_identify and self.has_sentences:
            return "text"
        if self.may_identify and (
            self.is_mostly_distinct or self.own_values or self.is_serial or self.is_unsettled_key
        ):
            return "identifier"
        if self.numbers is None or not self.numbers.rows:
            return "categorical"
        few = self.distinct is not None and self.distinct <= FEW_VALUES
        are_steps = self.is_whole or (self.contents.mostly == "time" and self.numbers.whole)
        return "categorical" if few and (are_steps or self.contents.strays) else "numeric"

    @property
    def holds(self) -> ValueType:
        is_mixed = self.kind != "numeric" and (self.contents.strays or self.contents.codes)
        return "text" if is_mixed else self.contents.mostly
