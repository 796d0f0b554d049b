"""Whether a column's values are people's own, where they are too few for their being all different to show it.

Five phone numbers and five rare diagnoses are both all different. So their form counts too, and the column's name.

Without those that stand for no value or that many rows share, a column's values are *personal* if they are:

- e-mail addresses;
- numbers or codes of six digits or more that are not round or dates, with few rows for each;
- words, such as names, that are mostly distinct, unless the table is very small; or
- such numbers or short codes under a name like `carer_phone`, or words under one like `surname`, even with more rows
  for each.

Numbers and words are not personal under a name like `diagnosis` or `price`, nor words under one like `sport_other`.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median
from typing import Literal

from synth_eval_spark.values.columns import LEAST_VALUES, MOST_PLACEHOLDERS, NEARLY_UNIQUE

IDENTIFIER_SHARE = 0.99
MOST_WHO_SHARE = 10  # A value with so many rows is no household's.
ADDRESS = r"[^\s@]@[^\s@]"
# What is no one's own value, in lower case and without punctuation or spaces.
NO_VALUE = (
    "|0+|9{6,}|x+|na|nan|null|none|nil|no|yes|[ynt]|true|false|missing|unk|unknown|refused|declined|withheld|other"
    "|not(known|given|stated|recorded|provided|available|applicable)"
)
_HOUSEHOLD = 4  # The most rows for a value, on average, where only its form says that it is personal.
_LEAST_UNNAMED = 4  # Fewer numbers or words than this could be anything.
_LEAST_TABLE = 20  # In fewer rows, ordinary categories are often all different.

_SERIAL = re.compile(r"(?!.*:)(?:.*[0-9]){6}")  # With a colon it is a time.
_ROUND_OR_DATE = re.compile(r".*0|(19|20)\d\d(0[1-9]|1[0-2])([0-3]\d)?")
_FRACTION_OR_DATE = re.compile(r"-?\d+\.\d+(e.*)?|(19|20)\d\d\W\d\d?(\W\d\d?)?|\d\d?\W(\d\d?|[a-z]+)\W(19|20)?\d\d")
_WHOSE = "first|last|sur|fore|full|given|family|maiden|user|patient|person|carer|kin|guardian|parent|mother|father"
_WHOSE += "|spouse|partner|contact|customer|client|member|holder"
_PERSONAL_NAME = re.compile(rf".*address|(.*({_WHOSE}) ?)?name|carer|guardian|next ?of ?kin")
# Over words, these name categories: an insurer, or a kind of card.
_PERSONAL_NUMBER = re.compile(
    r".*(phone|mobile|e?mail|account|acct|iban|passport|licen[cs]e|insurance|policy|card|address|\btel|\bfax)"
    r"( ?(no|nr|num|number|id))?"
)
_WRITTEN_IN = re.compile(r"\b(other|oth|specify)$")  # A questionnaire's "other, please specify".
_MONEY = "amount|price|cost|income|salary|balance|payment|loan|total|bonus|wage|earning|saving|wealth|debt|revenue"
_MONEY += "|turnover|profit|spend|charges"
_ORDINARY_NAME = re.compile(
    r"diagnos|disease|disorder|condition|syndrome|procedure|drug|medic(ine|ation)|allerg|snomed|concept|reason|cause"
    r"|categor|language|country|religion|occupation|\b(dx|icd|ndc|type|status|date|time|value|pay)\b"
    rf"|({_MONEY})(?!.* (ref|reference|no|nr|num|number|id|acc)$)"  # A loan's number is no amount.
)

Form = Literal["addresses", "numbers", "words", "codes"]


def are_serial_numbers(labels: list[str] | tuple[str, ...]) -> bool:
    """Codes for places, jobs and diagnoses seldom have six digits."""
    return _mostly([bool(_SERIAL.match(label)) for label in labels])


def are_amounts_or_dates(labels: list[str]) -> bool:
    """Long numbers are no one's own if they are mostly round, or spell dates such as 20210314."""
    return _mostly([bool(_ROUND_OR_DATE.fullmatch(label)) for label in labels])


def are_long(digits: list[int]) -> bool:
    """Whether whole numbers are mostly of eight digits or more, or all of six or all of seven, as few amounts are."""
    return bool(digits) and (sorted(digits)[len(digits) // 2] >= 8 or min(digits) == max(digits) >= 6)


def _mostly(flags: list[bool]) -> bool:
    return 2 * sum(flags) > len(flags)


@dataclass(frozen=True)
class RareValues:
    """A column's values, once its placeholders are set aside."""

    form: Form | None  # None for amounts, dates and short numbers.
    distinct: int
    rows: int
    categories: int  # Placeholders that are not known to stand for no value.
    have_digits: bool

    @classmethod
    def of(cls, sample: Mapping[str, int], distinct: int, rows: int) -> "RareValues":
        """`sample` has the rows of the commonest values, in that order, and of some others."""
        common = [label for label in list(sample)[:MOST_PLACEHOLDERS] if sample[label] >= MOST_WHO_SHARE]
        blank = {label for label in sample if re.fullmatch(NO_VALUE, re.sub(r"[\W_]+", "", label))}
        aside = {*common, *blank}
        labels = [label for label in sample if label not in aside]
        have_digits = _mostly([any(map(str.isdigit, label)) for label in labels])
        rows -= sum(map(sample.__getitem__, aside))
        return cls(_form(labels), distinct - len(aside), rows, len(aside - blank), have_digits)

    @property
    def never_repeat(self) -> bool:
        return self.distinct >= IDENTIFIER_SHARE * self.rows

    def are_personal(self, name: str, is_key: bool, table_rows: int) -> bool:
        """Whether they look like people's own, and make up the column. `is_key` says that it is named like a key."""
        is_sure = self.form == "addresses" or is_named_like_personal_data(name, self.have_digits)
        most_rows = (MOST_WHO_SHARE if is_sure else _HOUSEHOLD) * self.distinct
        if not self.form or self.rows > most_rows or not self._outnumber_the_categories:
            return False
        if self.form == "addresses":
            return True
        if self.form != "numbers" and table_rows < _LEAST_TABLE:
            return False
        if self.distinct >= LEAST_VALUES and not self.never_repeat:  # Surnames, unless few rows have one.
            return self.form == "numbers" and 2 * self.rows < table_rows and (is_sure or self._could_be_anyone_s(name))
        return is_key or is_sure or self._could_be_anyone_s(name)

    @property
    def _outnumber_the_categories(self) -> bool:
        """A few answers that were written in don't make an ordinary category an identifier."""
        return self.categories <= 1 + self.distinct // (LEAST_VALUES if self.form == "words" else _LEAST_UNNAMED)

    def _could_be_anyone_s(self, name: str) -> bool:
        words = _words(name)
        if self.form == "codes" or self.distinct < _LEAST_UNNAMED or _ORDINARY_NAME.search(words):
            return False
        if self.form == "words" and _WRITTEN_IN.search(words):
            return False
        return self.distinct >= NEARLY_UNIQUE * self.rows or (self.form == "numbers" and "code" not in words)


def is_named_like_personal_data(name: str, has_digits: bool = True) -> bool:
    words = _words(name)
    return bool(_PERSONAL_NAME.fullmatch(words) or (has_digits and _PERSONAL_NUMBER.fullmatch(words)))


def _words(name: str) -> str:
    """Both "carerPhone2" and "CARER_PHONE" are "carer phone"."""
    return " ".join(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _form(labels: list[str]) -> Form | None:
    if not labels or _mostly([bool(_FRACTION_OR_DATE.fullmatch(label)) for label in labels]):
        return None
    if _mostly([bool(re.search(ADDRESS, label)) for label in labels]):
        return "addresses"
    plain = [label.lstrip("-") for label in labels if re.fullmatch(r"-?[1-9]\d*", label)]
    if 2 * len(plain) > len(labels):
        return "numbers" if are_long(list(map(len, plain))) and not are_amounts_or_dates(plain) else None
    if are_serial_numbers(labels):
        return "numbers"
    # Codes such as E11.9 or "ward 12" differ in their digits. In bytes, a name of two Chinese characters is long too.
    letters = [re.sub(r"[\W\d_]+", "", label).encode() for label in labels]
    if median(map(len, letters)) >= _LEAST_UNNAMED and 2 * len(set(letters)) > len(labels):
        return "words"
    return None if _mostly([":" in label for label in labels]) else "codes"
