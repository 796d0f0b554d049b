"""Array types, hashes and look-ups that the kernels share."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Array = NDArray[Any]

LONG = 10_000  # An array so long goes to compiled code. A driver that has none is spared loading numba.
_WORTH_SLICING = 2000  # Rows.


def mixed(state: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Scrambled, with the constants of Steele, Lea and Flood's SplitMix64."""
    state = state + np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ state >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ state >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return state ^ state >> np.uint64(31)


@lru_cache(maxsize=1024)
def _first_state(salt: int) -> np.uint64:
    return np.uint64(mixed(np.array([salt % 2**64], np.uint64))[0])


def digest(columns: Sequence[Array], salt: int) -> Ints:
    """64 bits for each row of some 8-byte columns."""
    states = np.full(len(columns[0]), _first_state(salt))
    for column in (each.view(np.uint64) for each in columns):
        if len(states) == len(column) >= LONG:
            from synth_eval_spark.array_loops import mix_in

            mix_in(states, np.ascontiguousarray(column))
        else:
            states = mixed(states ^ column)
    return states.view(np.int64)


def row_digests(columns: Sequence[Array]) -> tuple[Ints, Ints]:
    """128 bits for each row: at 64, two of a billion people would too often be taken for one."""
    return digest(columns, 1), digest(columns, 2)


def uniform(columns: Sequence[Array], salt: int) -> Floats:
    """A number strictly between 0 and 1 that only the row's contents and the salt decide."""
    return ((digest(columns, salt).view(np.uint64) >> np.uint64(12)) + 0.5) / 2.0**52


def positions(keys: Array | pa.Array, known: Array, otherwise: int) -> Ints:
    """Where each key stands in `known`."""
    if isinstance(keys, np.ndarray) and len(keys) >= LONG and keys.dtype == known.dtype == np.int64:
        from synth_eval_spark.array_loops import hash_table, look_up

        keys, known, places = np.require(keys, None, ["C", "W"]), known.copy(), np.empty(len(keys), np.int64)
        look_up(hash_table(known)[0], known, keys, places)
        return places if otherwise == -1 else places + (places < 0) * (otherwise + 1)
    found = pc.index_in(pa.array(keys) if isinstance(keys, np.ndarray) else keys, value_set=pa.array(known))
    return found.fill_null(otherwise).to_numpy().astype(np.int64)


def cuts_below(cuts: Floats, numbers: Floats) -> Ints:
    """For each number, how many of the ordered `cuts` are lower. NaN is above them all."""
    if len(numbers) < LONG or not len(cuts):
        return np.searchsorted(cuts, numbers)
    from synth_eval_spark.array_loops import count_below

    return count_below(cuts.astype(np.float64), np.require(numbers, np.float64, ["C", "W"]))


def run_starts(*columns: Array) -> Ints:
    """The first row of each run of equal rows."""
    changed = np.zeros(len(columns[0]), bool)
    changed[:1] = True
    for column in columns:
        changed[1:] |= column[1:] != column[:-1]
    return np.flatnonzero(changed)


def distinct(values: Ints) -> Ints:
    """In order. From version 2.3 `np.unique` hashes instead, which is many times slower."""
    ordered = np.sort(values)
    return ordered[run_starts(ordered)]


def order_by(*keys: Array) -> Ints:
    """The order of the rows by the first key, then the next, and then their places. No key may be NaN.

    It is that of `np.lexsort`, but numpy sorts plain numbers many times as fast. So each round sorts a slice of a key's
    bits, the last first, with the row's place beneath them.
    """
    if len(keys[0]) < _WORTH_SLICING:
        return np.lexsort(keys[::-1])
    order, places = np.arange(len(keys[0])), np.arange(len(keys[0]), dtype=np.uint64)
    low = len(places).bit_length()
    for key in map(_from_zero, keys[::-1]):
        for done in range(0, int(key.max()).bit_length(), 64 - low):
            packed = key.take(order) >> np.uint64(done) << np.uint64(low) | places
            packed.sort()
            order = order.take(packed.view(np.int64) & 2**low - 1)
    return order


def _from_zero(key: Array) -> NDArray[np.uint64]:
    """Whole numbers in the same order."""
    if key.dtype.kind == "f":
        bits = (key.astype(np.float64) + 0.0).view(np.int64)
        key = bits ^ bits >> 63 & 2**63 - 1
    wholes = key.astype(np.int64)
    return (wholes - wholes.min()).view(np.uint64)


def taken(entries: Array, index: Array) -> Array:
    """`entries[index]`. numpy would first widen an index of bytes, which takes longer than the rest."""
    if len(index) < LONG or index.dtype != np.uint8 or entries.dtype not in (np.int64, np.float64, np.uint8):
        return entries.take(index)
    from synth_eval_spark.array_loops import take_by_bytes

    if index.max() >= len(entries):
        raise IndexError("An index is past its entries.")
    rows: Array = take_by_bytes(entries.view(f"u{entries.itemsize}").copy(), np.require(index, None, ["C", "W"]))
    return rows.view(entries.dtype)


def equals_together(digests: Ints) -> Ints:
    """An order in which equal digests are neighbours. Those that surely occur once come first, and need no sorting."""
    if len(digests) < LONG:
        return np.argsort(digests)
    from synth_eval_spark.array_loops import may_repeat

    repeated = np.flatnonzero(flags := may_repeat(digests))
    return np.concatenate([np.flatnonzero(~flags), repeated.take(np.argsort(digests.take(repeated)))])


def collapse(columns: Sequence[Array], repeats: Array) -> tuple[Ints, Array]:
    """One row number for each set of equal rows, and the set's summed repeats.

    Sorting by a digest brings equal rows together, and the comparison is on the rows themselves, so a collision can
    only leave a set in two pieces.
    """
    digests = digest(columns, 0)
    order = equals_together(digests)
    tied = np.flatnonzero(np.diff(digests.take(order)) == 0) + 1
    later, earlier = order.take(tied), order.take(tied - 1)
    is_start = np.ones(len(order), bool)
    is_start[tied] = np.any([column.take(later) != column.take(earlier) for column in columns], axis=0)
    starts = np.flatnonzero(is_start)
    return order[starts], np.add.reduceat(repeats[order], starts)


def record_batch(schema: str, *columns: Array | pa.Array | int) -> pa.RecordBatch:
    rows = max(len(column) for column in columns if not isinstance(column, int))
    arrays = [np.full(rows, column, np.int64) if isinstance(column, int) else column for column in columns]
    return pa.RecordBatch.from_arrays(arrays, [part.split()[0] for part in schema.split(",")])


def numbers_in(batches: Iterable[pa.RecordBatch]) -> list[int]:
    """Of a task whose rows only say which files it is to read."""
    return [number for batch in batches for number in batch[0].to_pylist()]


def cut(data: bytes | Array, starts: Ints) -> pa.Array:
    """Bytes as binary values that begin at `starts`, without a copy."""
    offsets = np.append(starts, len(data)).astype(np.int32)
    return pa.Array.from_buffers(pa.binary(), len(starts), [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def uncut(values: pa.Array, starts: Ints) -> Iterator[tuple[slice, memoryview]]:
    """Each run of binary values, and its bytes. They lie end to end in Arrow's buffer, so that needs no copy."""
    values = values.cast(pa.large_binary())
    offsets: Ints = np.frombuffer(values.buffers()[1], np.int64)[values.offset :]
    data = memoryview(values.buffers()[2])
    for start, stop in zip(starts, [*starts[1:], len(values)], strict=True):
        yield slice(start, stop), data[offsets[start] : offsets[stop]]
