"""A reader who has every output and the candidates, and tries to get small counts of real people back."""

import re
from fractions import Fraction
from itertools import product

import numpy as np
import pandas as pd

SMALL = range(1, 10)
# These count synthetic rows that match, or classes, or categories; none counts the people who have a value.
NOT_OF_PEOPLE = {"idr", "idr_synthetic_to_real", "idr_real_to_synthetic", "categories_lost", "exact_match_rate"}


def figures(saved, subjects):
    """Each stored figure about one of these columns or rules, by metric."""
    for row in saved["scores"] + saved["checks"]:
        about = {row.get(field) for field in ("column", "other_column", "detail")} | {row["metric"]}
        if about & set(subjects) and row["metric"] not in NOT_OF_PEOPLE:
            yield from ((row["metric"], row[field]) for field in ("value", "low", "high", "baseline") if row[field])


def by_multiplying(saved, subjects, rows):
    """The counts that a share gives, of those who have something or of those who lack it."""
    products = ((metric, rows * share) for metric, figure in figures(saved, subjects) for share in (figure, 1 - figure))
    return {(metric, count) for metric, found in products for count in SMALL if abs(found - count) < 1e-6}


def by_denominators(saved, subjects, rows):
    """The counts by which a fraction's denominator falls short of the table's rows."""
    for metric, figure in figures(saved, subjects):
        fraction = Fraction(figure).limit_denominator(rows)
        if abs(figure - fraction) < 1e-12 and fraction.denominator > 100 and round(figure, 6) != figure:
            yield from ((metric, count) for count in SMALL if (rows - count) % fraction.denominator == 0)


def in_sentences(text, rule):
    """The percentages that follow the rule's name."""
    return [float(each) for line in re.findall(f"{rule}[^<\n]*", text) for each in re.findall(r"([\d.]+)%", line)]


def stored(saved, candidate, metric, **place):
    wanted = {"candidate": candidate, "metric": metric, "column": None, "detail": None, "subgroup": None} | place
    return next(row["value"] for row in saved["scores"] if wanted.items() <= row.items())


def by_solving(saved, name, candidate, column, rare):
    """Try each count for the `rare` value, and keep those that give a stored distance, or IDR from the column alone."""
    bars = {bar["label"]: bar["real_rows"] for bar in saved["distributions"] if bar["column"] == column}
    own, rows = candidate[column].value_counts(), saved["run"]["inputs"][0]["rows"]
    common = [label for label in bars if label not in (rare, "(other values)")]
    unknown = next((label for label in common if bars[label] is None), common[-1])
    for count in SMALL:
        real = {label: bars[label] for label in common if label != unknown} | {rare: count}
        real = pd.Series(real | {unknown: rows - sum(real.values())})
        p, q = (real / rows).align(own / own.sum(), fill_value=0)
        tried = {
            "hellinger": np.sqrt(((p**0.5 - q**0.5) ** 2).sum() / 2),
            "total_variation": (p - q).abs().sum() / 2,
        }
        yield from ((m, count) for m, x in tried.items() if abs(stored(saved, name, m, column=column) - x) < 1e-9)
        if abs(stored(saved, name, "idr", detail=column) - (own / real).sum() / own.sum()) < 1e-12:
            yield "idr", count


def by_association(saved, name, column, other):
    """Try each table of two columns of two values, given the margin of the `other`."""
    first, second = (
        bar["real_rows"] for bar in saved["distributions"] if bar["column"] == other and bar["candidate"] == name
    )
    found = stored(saved, name, "association_real", column=other, other_column=column)
    for a, b in product(range(10), repeat=2):
        rest = first + second - a - b
        if (
            a + b in SMALL
            and abs(abs(a * second - b * first) / np.sqrt(first * second * (a + b) * rest) - found) < 1e-9
        ):
            yield "association_real", a + b
