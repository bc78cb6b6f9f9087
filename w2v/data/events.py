"""A log of events as sequences: each user's history, each visit, or each basket."""

import copy
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from w2v._arrays import Int64s, row_blocks
from w2v._warnings import warn
from w2v.data.columns import Columns, paths_of, read_columns
from w2v.data.corpus import SENTENCE_END
from w2v.data.keys import Key
from w2v.data.rules import TextRules
from w2v.data.scan import Scan
from w2v.data.shares import Agree
from w2v.data.sources import Source
from w2v.settings import Settings

SORTED_AT_ONCE = 1 << 16  # rows; so few are sorted within the cache
EVENTS_TO_TRAIN = 5_000_000  # a shorter log gets more epochs, to train about so many in all
MIN_COUNT_STEPS = (20_000, 40_000, 60_000, 80_000)  # events at which min_count rises by one
# A group is cut to so many times the size that 99% of groups stay within, but to no fewer events.
OUTSIZED, LEAST_LIMIT = 10, 1000


def sessions(
    table: Any,
    *,
    by: str | list[str],
    item: str,
    order: str | None = None,
    time_format: str | None = None,
    encoding: str | None = None,
    skip_bad_lines: bool = False,
) -> "Sessions":
    """Make a corpus for ``train`` from a log of events, which has a row for each in any order.

    Args:
        table: CSV, TSV, JSON Lines or Parquet, as a path, folder, pattern or list of paths;
            a table of pandas, polars or Arrow; or a dict of columns.
        by: The column whose equal values make one sequence, such as the user; or several.
        item: The column of the keys to learn vectors for.
        order: A column of numbers or times. Without it, each group is an unordered basket.
        time_format: How ``order`` spells times that are not ISO 8601, as for ``strptime``.
        encoding: Of the files, as in ``train``.
        skip_bad_lines: As in ``train``.
    """
    groups = list(by) if isinstance(by, list | tuple) else [by]
    names = [*groups, item, *([] if order is None else [order])]
    if not groups or not all(isinstance(name, str | int) for name in names):
        raise TypeError(f"by, item and order must name columns, not {by!r}, {item!r} and {order!r}")
    if time_format is not None and (order is None or "%" not in str(time_format)):
        raise ValueError("time_format needs order, and codes as in '%m/%d/%Y %H:%M'")
    reading: dict[str, Any] = {"encoding": encoding, "skip_bad_lines": skip_bad_lines}
    Settings(**reading)  # which checks them
    return Sessions(table, groups, item, order, time_format=time_format, **reading)


class Sessions(Source):
    """What ``w2v.sessions`` returns. The table is read each time that it is trained on."""

    maker, is_log, has_phrases = "w2v.sessions", True, False

    def __init__(
        self, table: Any, by: Sequence[str], item: str, order: str | None, **reading: Any
    ) -> None:
        self._table, self._by, self._item, self._order = table, by, item, order
        self._reading = reading
        self._share: tuple[int, int, Agree] | None = None
        self.paths = paths_of(table)
        # In a basket, every item is as near as any other.
        self.defaults = {"mode": "skip-gram", "shrink_window": order is not None}
        self.metadata = {"ordered": order is not None}

    def __repr__(self) -> str:
        kind = "baskets" if self._order is None else "sessions"
        return f"<{kind} of {self._item!r} by {', '.join(map(repr, self._by))}>"

    def tuned(self, n_tokens: int) -> dict[str, Any]:
        """docs/recommendations.md gives the reasons for these."""
        epochs = EVENTS_TO_TRAIN // max(n_tokens, 1)
        return {
            "min_count": 1 + sum(n_tokens >= step for step in MIN_COUNT_STEPS),
            "window_size": 10,
            "negative_num": 5,
            "noise_exponent": 0.2,
            "subsample": 0.0,
            "epochs": min(max(epochs, 5), 50),
            "table": "sum",
        }

    def share(self, index: int, n_shares: int, agree: Agree) -> "Sessions":
        """A group's rows may be anywhere, so each share reads the whole table."""
        part = copy.copy(self)
        part._share = index, n_shares, agree
        return part

    def scan(self, scan: Scan, rules: TextRules) -> None:
        times = [] if self._order is None else [self._order]
        table = read_columns(
            self._table, [*self._by, self._item], times, groups=self._by, **self._reading
        )
        keys, items = table.keys[self._item], table.codes[self._item]
        ids, places = scan.encode_keys(keys), _places(keys)
        index, n_shares = 0, 1
        if self._share:
            index, n_shares, agree = self._share
            agree((len(items), len(keys)), "was given another table")
        numbered, limit = _groups(table, self._by)
        for groups, rows in _by_group(numbered):
            mine = groups % n_shares == index
            groups, rows = groups[mine], rows[mine]
            if self._order is not None:  # equal times stay in the table's order
                rows = rows[np.lexsort((table.numbers[self._order][rows], groups))]
            else:  # a basket is shuffled, or a window would see only what is listed together
                pairs = groups << 32 | places[items[rows]]
                kept = np.unique(groups << 32 | _scrambled(pairs), return_index=True)[1]
                groups, rows = groups[kept], rows[kept]
            ends = 1 + np.flatnonzero(np.diff(groups, append=-1))
            sizes = np.diff(ends, prepend=0)
            n_kept = np.where(sizes > 1, np.minimum(sizes, limit), 0)  # of each group's last rows
            rows = rows[np.arange(len(rows)) >= np.repeat(ends - n_kept, sizes)]
            scan.add_ids(np.insert(ids[items[rows]], n_kept[n_kept > 0].cumsum(), SENTENCE_END))


def _places(keys: list[Key]) -> Int64s:
    """Give each key's place in sorted order, which does not depend on the order of the rows."""
    is_mixed = len(set(map(type, keys))) > 1
    sortable: list[Any] = list(map(repr, keys)) if is_mixed else keys
    places = np.empty(len(keys), np.int64)
    places[sorted(range(len(keys)), key=sortable.__getitem__)] = np.arange(len(keys))
    return places


def _groups(table: Columns, by: Sequence[str]) -> tuple[Int64s, int]:
    """Number each row's group, and free the columns that told it. Also limit a group's size.

    One bot, or one id for all guests, could otherwise outweigh all the other groups together.
    """
    columns = (_places(table.keys[name])[table.codes[name]] for name in by)
    groups = next(columns)
    for column in columns:
        groups = np.unique(groups << 32 | column, return_inverse=True)[1].astype(np.int64)
    sizes = np.bincount(groups)
    if sizes.max() == 1:
        raise ValueError(
            f"no two rows have the same {' and '.join(map(repr, by))}, so no items go together; "
            "by= (--by) must name the column of users, visits or baskets"
        )
    usual = int(np.percentile(sizes[sizes > 1], 99, method="higher"))
    if sizes.max() > (limit := max(OUTSIZED * usual, LEAST_LIMIT)):
        row = (groups == sizes.argmax()).argmax()
        largest = ", ".join(f"{name} {table.keys[name][table.codes[name][row]]!r}" for name in by)
        warn(
            f"{(sizes > limit).sum():,} group(s) are far larger than the rest, as a bot's would "
            f"be, and are cut to {limit:,} events; the largest, {largest}, has {sizes.max():,}"
        )
    for name in by:
        del table.keys[name], table.codes[name]
    return groups, limit


def _by_group(groups: Int64s) -> Iterator[tuple[Int64s, Int64s]]:
    """Yield group numbers and row numbers, sorted, for some whole groups at a time.

    ``groups`` is overwritten. A plain sort of both numbers in one is many times faster than
    ``argsort``, and needs no second array.
    """
    groups <<= 32
    for rows in row_blocks(groups):
        groups[rows] |= np.arange(*rows.indices(len(groups)))
    groups.sort()
    starts = np.unique(np.searchsorted(groups, groups[::SORTED_AT_ONCE] >> 32 << 32))
    for start, stop in pairwise([*starts, len(groups)]):
        yield groups[start:stop] >> 32, groups[start:stop] & 0xFFFFFFFF


def _scrambled(pairs: Int64s) -> NDArray[np.uint32]:
    """Hash (group, item) pairs. Each step can be undone, so a group's items never collide."""
    hashes = (pairs + (pairs >> 32) * 0x3779B1).astype(np.uint32)
    for _ in range(3):
        hashes *= np.uint32(0x9E3779B1)
        hashes ^= hashes >> 15
    return hashes
