"""Models that are trained on the tables' samples. They run on an executor, and only their scores leave it.

The model is scikit-learn's gradient boosting. To tell two tables apart, it is trained on half of their samples and
tested on the other half. A categorical target's AUC is averaged over its classes by their shares. Equal rows are drawn
together, so the scores are noisier where a few rows are very common.
"""

from dataclasses import dataclass, field

import numpy as np

from synth_eval_spark.arrays import Array, Floats
from synth_eval_spark.families.utility.sample import Sample
from synth_eval_spark.model.summary import Key

_FEWEST_ROWS = 20  # To train or to test on.
_MOST_CLASSES = 10  # Of a target. Rarer ones are pooled.
_MANY_REPEATS = 1.2  # Rows for each distinct row.
_TREES = {"max_iter": 40, "learning_rate": 0.2, "max_leaf_nodes": 15, "l2_regularization": 1.0, "early_stopping": False}


@dataclass(frozen=True)
class Trial:
    value: float | None
    rows: int


@dataclass(frozen=True)
class Learnt:
    """Of one table."""

    told_apart: Trial | None = None  # From real.
    predictions: dict[int, Trial] = field(default_factory=dict)  # By the target's place in the sample.


LEARNT: Key[Learnt] = Key("learnt")


@dataclass(frozen=True)
class Learning:
    categorical: tuple[bool, ...]  # For each of the sample's columns.
    targets: tuple[int, ...]
    has_holdout: bool  # It is then the last table, as real is the first.
    has_people: bool
    most: int
    seed: int

    def __call__(self, pieces: list[list[Sample]]) -> list[Learnt]:
        samples = [Sample.of(own, self.most) for own in pieces]
        unseen = self._rows(samples[-1], 1)[0] if self.has_holdout else None
        learnt = []
        for number, sample in enumerate(samples):
            predictions = {}
            if unseen is not None and number < len(samples) - 1:
                rows = self._rows(sample, 0)[0]
                predictions = {target: self._predict(rows, unseen, target) for target in self.targets}
            learnt.append(Learnt(self._tell_apart(samples[0], sample) if number else None, predictions))
        return learnt

    def _rows(self, sample: Sample, stream: int) -> tuple[Array, Array]:
        """With each repeat as a row again, thinned to the sample's size; and which half each is in."""
        rng = np.random.default_rng([self.seed, stream])
        repeats = rng.binomial(sample.repeats, min(self.most / max(sample.repeats.sum(), 1), 1))
        row = np.repeat(np.arange(len(repeats)), repeats)
        # A row that occurs once is in the same half in every table, or the model would learn that copies contradict it.
        is_shared = (sample.repeats[row] > 1) & (not self.has_people)
        return sample.values[row], np.where(is_shared, rng.integers(0, 2, len(row)), sample.halves[row])

    def _tell_apart(self, *both: Sample) -> Trial:
        from sklearn.metrics import roc_auc_score

        if any(each.repeats.mean() > _MANY_REPEATS for each in both):
            # A common row that only one sample had drawn would tell them apart.
            limit = min(each.limit for each in both)
            both = tuple(each.where(each.priorities <= limit) for each in both)
        rows, halves = zip(*(self._rows(each, stream) for stream, each in enumerate(both)), strict=True)
        values, is_tested = np.concatenate(rows), np.concatenate(halves) == 1
        labels = np.repeat([0, 1], list(map(len, rows)))
        if np.bincount(2 * labels + is_tested, minlength=4).min() < _FEWEST_ROWS:
            return Trial(None, len(values))
        chances = self._guess(values[~is_tested], labels[~is_tested], values[is_tested], np.array(self.categorical), 2)
        return Trial(float(roc_auc_score(labels[is_tested], chances[:, 1])), len(values))

    def _predict(self, trained: Array, unseen: Array, target: int) -> Trial:
        from sklearn.metrics import r2_score, roc_auc_score

        trained, unseen = (rows[~np.isnan(rows[:, target])] for rows in (trained, unseen))
        others, classes = (
            np.arange(len(self.categorical)) != target,
            _MOST_CLASSES + 1 if self.categorical[target] else 0,
        )
        known, truth = (
            np.minimum(rows[:, target], _MOST_CLASSES).astype(np.int64)
            if classes
            else rows[:, target].astype(np.float64)
            for rows in (trained, unseen)
        )
        if min(len(known), len(truth)) < _FEWEST_ROWS or len(np.unique(truth)) < 2:
            return Trial(None, len(known))
        guesses = self._guess(trained[:, others], known, unseen[:, others], np.array(self.categorical)[others], classes)
        if not classes:
            return Trial(float(r2_score(truth, guesses)), len(known))
        shares = np.bincount(truth, minlength=classes) / len(truth)
        areas = [shares[each] * roc_auc_score(truth == each, guesses[:, each]) for each in np.unique(truth)]
        return Trial(float(sum(areas)), len(known))

    def _guess(self, values: Array, known: Array, asked: Array, categorical: Array, classes: int) -> Floats:
        """Each class's chance or, with no classes, the number itself."""
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

        useful = np.array([len(np.unique(column)) > 1 for column in values.T], bool)
        if not useful.any() or len(np.unique(known)) < 2:
            return np.zeros((len(asked), classes)) if classes else np.full(len(asked), known.mean())
        kind = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
        model = kind(categorical_features=categorical[useful], random_state=self.seed, **_TREES)
        model.fit(values[:, useful], known)
        if not classes:
            return model.predict(asked[:, useful])
        chances = np.zeros((len(asked), classes))
        chances[:, model.classes_] = model.predict_proba(asked[:, useful])
        return chances
