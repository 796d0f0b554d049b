"""What a column's name suggests about its part in a key."""

import re
from typing import Literal

# A line numbers the people of a household, a step numbers a person's rows, and a trait never changes in a person.
Meaning = Literal["person", "line", "household", "place", "step", "trait", "quantity"]

_NUMBER = "(?:id|identifier|no|nr|num|number|key|ref|code|cd|uid|uuid|guid|serial)"
_PERSON = (
    "person|pers|patient|pat|member|customer|cust|client|subject|subj|usubj|participant|respondent|resp|user|employee|"
    "student|pupil|individual|indiv|beneficiary|bene|claimant|nhs|chi|pseudo|anon|account|player|child|donor|"
    "driver|visitor|worker|applicant|policy|ind(?= ?(?:id|n))"  # By itself or with a code, `ind` is an industry.
)
_PLACE = (
    "site|cent(?:re|er)|cluster|clust|psu|ea|stratum|strata|study|trial|hospital|hosp|clinic|practice|facility|school|"
    "village|district|region|state|county|country|area|branch"
)
# The first that fits counts. Each is matched with the name's words in lower case, with one space between them.
_PATTERNS: dict[Meaning, str] = {
    "trait": rf"(?:(?!child|donor)(?:{_PERSON}) ?)?"
    r"(?:sex|gender|(?:fe)?male|[dy]ob|birth ?(?:date|year)|(?:date|year) of birth)",
    "quantity": r"(?:.* )?(?:age|income|wage|salary|amount|count|size|hours|days|years|height|price|total)(?: .*)?|"
    r".*(?:weight|wgt).*",
    "person": rf".*(?:{_PERSON}) ?{_NUMBER}|{_PERSON}|u?id|[ug]uid|mrn|ssn|nino|pid|key",
    "step": r"(?:.* )?(?:seq|sequence|order|wave|visit|round|step|period|time|year|month|week|day|episode|admission|"
    rf"encounter|stay|claim) ?{_NUMBER}?(?: .*)?",
    "line": rf"(?:.* )?(?:line|ln|pno|pnum|pernum) ?{_NUMBER}?",
    "household": rf"(?:.* )?(?:household|hh|hhold|house|family|fam|dwelling) ?{_NUMBER}?|hid|serial",
    "place": rf"(?:.* )?(?:{_PLACE}) ?(?:{_NUMBER}|name)?",
}


def meaning_of(name: str) -> Meaning | None:
    words = " ".join(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    return next((meaning for meaning, pattern in _PATTERNS.items() if re.fullmatch(pattern, words)), None)
