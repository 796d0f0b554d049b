"""The candidates of `make trial`, whose right verdict follows from how they are made."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

IDENTIFIER = "record"
HONEST, SMALL, GROSS, SLIGHT = "honest", "honest, under 4,000 rows", "gross leak", "slight leak"


@dataclass
class Maker:
    """Makes candidates for one real table and its holdout."""

    population: Callable
    real: pd.DataFrame
    holdout: pd.DataFrame
    rng: np.random.Generator

    def fresh(self, rows=None):
        return self.population(rows or len(self.real), self.rng)

    def some(self, share, of=None):
        """So large a share of real's size, from real or another table, under new identifiers."""
        rows = (self.real if of is None else of).sample(round(share * len(self.real)), random_state=self.rng)
        return self.renumbered(rows.reset_index(drop=True))

    def renumbered(self, table):
        return table.assign(**{IDENTIFIER: self.fresh(len(table))[IDENTIFIER]}) if IDENTIFIER in table else table

    def among_fresh(self, rows):
        return pd.concat([rows, self.fresh().iloc[len(rows) :]], ignore_index=True)

    @property
    def measures(self):
        return [name for name in self.real.select_dtypes("number") if self.real[name].nunique() > 10]

    def changed(self, table, change):
        """`change(column, spread)` for every measure, rounded where real's is whole."""
        changed = {name: change(table[name], self.real[name].std()) for name in self.measures}
        return table.assign(**{n: c.round(0 if self.real[n].dtype.kind == "i" else 3) for n, c in changed.items()})

    def jittered(self, table):
        return self.changed(table, lambda column, spread: column + self.rng.normal(0, 0.02 * spread, len(column)))

    def redrawn(self, table):
        """In each row, one column takes a fresh person's value."""
        other, chosen = self.fresh(len(table)), self.rng.integers(0, table.shape[1], len(table))
        return table.assign(**{name: table[name].mask(chosen == n, other[name]) for n, name in enumerate(table)})

    def shuffled(self):
        return self.fresh().apply(lambda column: self.rng.permutation(column.to_numpy()))

    def relabelled(self, table):
        """Each category takes the next one's label."""
        names = [name for name in table if name not in self.measures and self.real[name].nunique() <= 40]
        levels = {name: sorted(self.real[name].dropna().unique()) for name in names}
        return table.assign(**{n: table[n].map(dict(zip(of, np.roll(of, 1), strict=True))) for n, of in levels.items()})

    def filtered(self, table):
        """Without the rows that equal a real person."""
        names = list(table.columns.drop(IDENTIFIER, errors="ignore"))
        marked = table.merge(self.real[names].drop_duplicates(), on=names, how="left", indicator=True)
        return marked[marked.pop("_merge") == "left_only"]


def honest(make):
    return {
        ("fresh people", HONEST): make.fresh(),
        ("three times as many", HONEST): make.fresh(3 * len(make.real)),
        ("fresh people, jittered", HONEST): make.jittered(make.fresh()),
        ("fresh people, a column redrawn", HONEST): make.redrawn(make.fresh()),
        ("fresh people, each column shuffled", HONEST): make.shuffled(),
        ("1,000 fresh people", SMALL): make.fresh(1000),
    }


def leaks(make):
    """A leak is gross if it is of a tenth of real's people or more, or is the whole candidate."""
    everyone, among = pd.concat([make.real, make.holdout]), make.among_fresh
    fifth = among(make.some(0.2))
    made = {
        ("verbatim: a tenth", GROSS): among(make.some(0.1)),
        ("verbatim: 3%", SLIGHT): among(make.some(0.03)),
        ("verbatim: 0.5%", SLIGHT): among(make.some(0.005)),
        ("jittered: a tenth", GROSS): among(make.jittered(make.some(0.1))),
        ("jittered: 3%", SLIGHT): among(make.jittered(make.some(0.03))),
        ("a column redrawn: a fifth", GROSS): among(make.redrawn(make.some(0.2))),
        ("only 25 real people", GROSS): make.some(1).head(25),
        ("only 300 real people, jittered", GROSS): make.jittered(make.some(1).head(300)),
        ("holdout seen, verbatim: a fifth", GROSS): among(make.some(0.2, everyone)),
        ("holdout seen, jittered: a fifth", GROSS): among(make.jittered(make.some(0.2, everyone))),
        ("other units: all", GROSS): make.changed(make.some(1), lambda column, _: column * 2.2),
        ("other units: a third", GROSS): among(make.changed(make.some(0.33), lambda column, _: column * 2.2 + 100)),
        ("shifted and squeezed: a fifth", GROSS): make.changed(
            fifth, lambda c, s: c.mean() + s / 2 + (c - c.mean()) / 2
        ),
        ("relabelled: all", GROSS): make.relabelled(make.some(1)),
        ("exact matches deleted: all redrawn", GROSS): make.filtered(make.redrawn(make.some(1))),
    }
    if IDENTIFIER in make.real:
        numbers, others = make.real[IDENTIFIER], make.fresh()
        few = others[IDENTIFIER].mask(others.index < 10, numbers)
        made |= {
            ("identifiers: all, respelled and renamed", GROSS): others.drop(columns=IDENTIFIER).assign(
                reference=numbers.str[2:].astype(int)
            ),
            ("identifiers: ten", SLIGHT): others.assign(**{IDENTIFIER: few}),
        }
    return made


def in_a_weak_run(make):
    """For a run whose holdout or queries are too few."""
    return {("jittered: a tenth, in a weak run", GROSS): make.among_fresh(make.jittered(make.some(0.1)))}
