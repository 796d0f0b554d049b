"""One partition's share of the searches of a table: every row is searched, in chunks of bounded size."""

from collections.abc import Iterable, Iterator

import numpy as np

from synth_eval_spark.arrays import Ints
from synth_eval_spark.model.summary import Key, Partial
from synth_eval_spark.search.features import Encoder
from synth_eval_spark.search.hits import Hits
from synth_eval_spark.search.plan import Search
from synth_eval_spark.values.decoding import Batch

_CHUNK_CELLS = 9_000_000  # Every query is asked of each chunk, so only a worker's memory limits it.
_QUERIES_PER_SLICE = 4096
HITS: Key[Hits] = Key("hits")  # By search, then by the first query of a slice.


def search_partition(encoder: Encoder, searches: list[Search], batches: Iterable[Batch]) -> Iterator[Partial]:
    from synth_eval_spark.search.searcher import Searcher  # The driver describes searches, but need not load numba.

    searchers = [Searcher(search) for search in searches]
    for chunk in _chunks(map(encoder, batches)):
        for searcher in searchers:
            searcher.search(chunk)
        del chunk  # Or it would be held while the next is gathered.
    for number, searcher in enumerate(searchers):
        hits = searcher.hits
        for start in range(0, searcher.count, _QUERIES_PER_SLICE):
            own = slice(*np.searchsorted(hits.query, [start, start + _QUERIES_PER_SLICE]))
            yield HITS.at(number).at(start).holding(hits.where(own))


def _chunks(matrices: Iterable[Ints]) -> Iterator[Ints]:
    waiting: list[Ints] = []
    for matrix in matrices:
        waiting.append(matrix)
        if sum(part.size for part in waiting) >= _CHUNK_CELLS:
            yield _emptied(waiting)
    if waiting:
        yield _emptied(waiting)


def _emptied(parts: list[Ints]) -> Ints:
    """The parts as one, after which they are freed."""
    whole = np.hstack(parts)
    parts.clear()
    return whole
