"""The compiled loops that add up one pass of a regression. A row touches only a few of the parameters."""

import numpy as np

from synth_eval_spark.arrays import Array, Floats, Ints
from synth_eval_spark.compiling import compiled


@compiled()
def expand(numbers: Floats, levels: Array, starts: Ints, parameters: Floats) -> tuple[Array, Floats, Floats]:
    """Each row's parameters in order, its values for them, and its linear predictor."""
    rows, count, factors = len(numbers), 1 + numbers.shape[1], levels.shape[1]
    places, values = np.empty((rows, count + factors), np.uint16), np.ones((rows, count + factors))
    predictor = np.empty(rows)
    for row in range(rows):
        places[row, 0], total = 0, parameters[0]
        for term in range(1, count):
            places[row, term], values[row, term] = term, numbers[row, term - 1]
            total += parameters[term] * numbers[row, term - 1]
        for factor in range(factors):
            places[row, count + factor] = starts[factor] + levels[row, factor]
            total += parameters[starts[factor] + levels[row, factor]]
        predictor[row] = total
    return places, values, predictor


@compiled()
def add_rows(
    places: Array,
    values: Floats,
    residuals: Floats,
    weights: Floats,
    slopes: Floats,
    gram: Floats,
    curvature: Floats,
    score: Floats,
) -> None:
    """Only the matrices' upper halves are filled."""
    for row in range(len(places)):
        for first in range(places.shape[1]):
            place, weighed = places[row, first], weights[row] * values[row, first]
            score[place] += weighed * residuals[row]
            for second in range(first, places.shape[1]):
                product = weighed * values[row, second]
                gram[place, places[row, second]] += product
                curvature[place, places[row, second]] += product * slopes[row]


@compiled()
def add_people(places: Array, values: Floats, errors: Floats, ends: Ints, spread: Floats, people: Ints) -> None:
    """Add up each person's scores, and then their products. `people` counts those who touch each parameter."""
    own, touched = np.zeros(len(people)), np.empty(len(people), np.int64)
    last_person, start = np.full(len(people), -1), 0
    for person in range(len(ends)):
        count = 0
        for row in range(start, ends[person]):
            for term in range(places.shape[1]):
                place = places[row, term]
                if last_person[place] != person:
                    last_person[place], own[place], touched[count] = person, 0.0, place
                    people[place] += 1
                    count += 1
                own[place] += errors[row] * values[row, term]
        for first in range(count):
            for second in range(count):
                spread[touched[first], touched[second]] += own[touched[first]] * own[touched[second]]
        start = ends[person]


@compiled()
def count_people(places: Array, owners: Ints, people: Ints) -> None:
    """Those who touch each parameter. A person's rows are together."""
    last_owner = np.zeros(len(people), np.int64)
    for row in range(len(places)):
        for place in places[row]:
            if people[place] == 0 or last_owner[place] != owners[row]:
                last_owner[place] = owners[row]
                people[place] += 1
