"""Tell how an edge list is laid out: its comments, delimiter, header and columns."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from w2v._warnings import warn
from w2v.data import tables
from w2v.data.fields import commonest, is_number, trimmed
from w2v.data.files import TextFile, lines_of

UNNAMED = ("source", "target", "weight")  # the columns of a list without a header
_END = r"[#% ]*(?:{})[ _]?(?:node|vertex)?[ _]?(?:id)?"
_SOURCE = re.compile(_END.format("source|src|from|origin"), re.IGNORECASE).fullmatch
_TARGET = re.compile(_END.format("target|tgt|dst|dest|destination|to"), re.IGNORECASE).fullmatch
_WEIGHT = re.compile("(?:edge[ _]?)?weights?", re.IGNORECASE).fullmatch
_LIKE_WEIGHT = re.compile("weight|value|count|score|strength|rating", re.IGNORECASE).search
_INTEGER = re.compile(r"-?[0-9]+").fullmatch

# A node may be a #hashtag or %C3%A9, so among names a comment needs a blank or a second mark.
# Among integers it may also follow an edge. The group is what stays of the line.
_COMMENT = re.compile(r"(?<![^\r\n])()[ \t]*[#%](?![^\s#%])[^\r\n]*")
_ANY_COMMENT = re.compile(r"(?<![^\r\n])(?:[ \t]*[#%]|([-.0-9 \t]+)# )[^\r\n]*")
# NetworkX's write_edgelist ends each line with the edge's attributes, as Python prints a dict.
_ATTRIBUTES = re.compile(r"(?<=[\s,;|])\{(?:'[^\r\n]*)?\}(?=[ \t]*(?:[\r\n]|\Z))")


class Choice(NamedTuple):
    """The columns that the user asked for. ``weight`` may also be True or False."""

    source: Any = None
    target: Any = None
    weight: Any = None

    @property
    def attribute(self) -> Any:
        """The name under which NetworkX holds the weights."""
        return "weight" if self.weight is None or self.weight is True else self.weight

    def among(self, names: Sequence[Any], table: str) -> list[Any]:
        """Pick the columns of the sources, the targets and, if there are any, the weights."""
        weights = [name for name in names if _WEIGHT(str(name))][:1]
        if self.weight is False:
            weights = []
        elif isinstance(self.weight, str) or (self.weight and not weights):
            weights = [names[tables.place_of(self.attribute, names, table)]]
        # pandas and R write the row numbers under an empty name.
        others = [n for n in names if n not in weights and n not in ("", "Unnamed: 0")]
        if self.source is not None:
            ends = [names[tables.place_of(name, names, table)] for name in self[:2]]
        elif len(ends := _usual_ends(others)) < 2:
            ends = [name for name in others if not _WEIGHT(str(name))]
        if len(ends) != 2:
            raise ValueError(
                f"{table} has the columns {', '.join(f'{name!r:.60}' for name in names[:50])}; "
                "name those of the edges with source= and target= (--source, --target), and any "
                "of weights with weight= (--weight)"
            )
        unused = [name for name in others if name not in ends and _LIKE_WEIGHT(str(name))]
        if unused and not weights and self.weight is None:
            warn(
                f"the edges are not weighted by the column {unused[0]!r}; to settle it, pass "
                f"weight={unused[0]!r} (--weight) or weight=False (--no-weight)"
            )
        return [*ends, *weights]

    def unnamed(self, width: int, table: str) -> list[str]:
        """Name the columns of a list that has no header."""
        if width < 2 or (width > len(UNNAMED) and self.weight is None):
            raise ValueError(
                f"{table} has {width:,} column(s), but an edge is two nodes and perhaps a weight"
                + (width > 2)
                * "; weight=True (--weight) takes the third column as the weight and ignores the "
                "rest, and weight=False (--no-weight) reads only the first two. Give an adjacency "
                "matrix as a SciPy sparse array"
            )
        return [*UNNAMED, *map(str, range(len(UNNAMED), width))][:width]

    def is_header(self, cells: list[str]) -> bool:
        is_named = self.source in cells or self.weight in cells or len(_usual_ends(cells)) == 2
        return is_named or cells[:3] == ["", "0", "1"]  # pandas' index, and columns without names


def _usual_ends(names: Sequence[Any]) -> list[Any]:
    found = ([name for name in names if match(str(name))] for match in (_SOURCE, _TARGET))
    return [each[0] for each in found if len(each) == 1]


class EdgeList:
    """An open text file, as the table that its head shows it to be.

    ``columns`` are those to read. ``doubted`` are the first two cells, if they may be a header.
    """

    def __init__(self, file: TextFile, choice: Choice) -> None:
        self._file, self._choice = file, choice
        self._head, self._rest = tables.read_head(file)
        self.has_attributes = _ATTRIBUTES.search(self._head) is not None
        self.found_attribute = False
        self.columns: list[str] = []
        self.doubted: list[str] = []
        self._comment, self._delimiter = _ANY_COMMENT, ""
        rows = self._split_head()
        if not _has_integer_nodes(rows):
            self._comment = _COMMENT
            rows = self._split_head()
        if rows:
            self._header = self._find_header(rows)
            if self.has_attributes:
                choice = choice._replace(weight=choice.weight is not False)
            self.columns = choice.among(self._header.names, file.name)

    def batches(self) -> Iterator[Any]:
        if not self.columns:
            return iter(())
        blocks = map(self._cleaned, chain([self._head], self._rest))
        places = [self._header.names.index(name) for name in self.columns]
        return tables.Body(self._file, self._header, blocks).batches(places, quickly=True)

    def _cleaned(self, block: str) -> str:
        """Leave nothing but cells. Each line stays, so that errors give its number."""
        if "#" in block or "%" in block:
            block = self._comment.sub(r"\1", block)
        if self.has_attributes:
            block = _ATTRIBUTES.sub(self._weight_in, block)
        return block.replace("\t", " ") if self._delimiter == " " else block

    def _weight_in(self, attributes: re.Match[str]) -> str:
        name = re.escape(repr(self._choice.attribute))
        found = re.search(name + r": (?:np\.\w+\()?'?([^,;|'})\s]+)", attributes[0])
        self.found_attribute |= found is not None
        return found[1] if found else "1"

    def _split_head(self) -> dict[int, list[str]]:
        """Choose the delimiter, and give the first rows by their lines' numbers."""
        self._delimiter = ""
        numbered = enumerate(lines_of([self._cleaned(self._head)]), 1)
        lines = dict(islice((pair for pair in numbered if pair[1].strip()), tables.HEAD_LINES))
        tried = {
            delimiter: {n: row for n, line in lines.items() if (row := _cells(line, delimiter))}
            for delimiter in "\t,;| "
        }

        def fit(delimiter: str) -> tuple[int, bool, bool, int]:
            rows = tried[delimiter]
            n_split = sum(len(row) > 1 for row in rows.values())
            # Names may hold blanks, and weights decimal commas.
            width = commonest(map(len, rows.values())) if delimiter != "\t" else tables.MAX_ROW
            return 2 * n_split > len(lines), _has_integer_nodes(rows), delimiter != " ", width

        self._delimiter = max(tried, key=fit)
        return tried[self._delimiter]

    def _find_header(self, rows: dict[int, list[str]]) -> tables.Header:
        choice, name, delimiter = self._choice, self._file.name, self._delimiter
        if self._head.startswith("%%MatrixMarket"):  # its first row gives the matrix's size
            size_line, widths = min(rows), [len(row) for row in rows.values()][1:]
            return tables.Header(delimiter, size_line, choice.unnamed(commonest(widths), name))
        width = commonest(map(len, rows.values()))
        line, first = next((n, row) for n, row in rows.items() if len(row) >= width)
        below = {n: row for n, row in rows.items() if n > line}
        if choice.is_header(first) or _stands_out(first, list(below.values())):
            return tables.Header(delimiter, line, first)
        for line, row in rows.items():
            if len(row) != width and not self._file.skips:
                raise ValueError(
                    f"{name}, line {line}: {len(row)} cell(s) where most lines have {width}. Each "
                    "line must be one edge: read an adjacency list, GML or Pajek with NetworkX, "
                    "and put tabs between names that hold blanks; skip_bad_lines=True "
                    "(--skip-bad-lines) leaves such lines out"
                )
        thirds = [row[2] for row in rows.values() if len(row) > 2]
        if width > 2 and choice.weight is not False and not any(map(is_number, thirds)):
            raise ValueError(
                f"{name}: the third column holds {first[2]!r:.40}, but weights are numbers such as "
                "0.5; weight=False (--no-weight) reads only the first two columns"
            )
        if delimiter != " " and not _has_integer_nodes(rows):
            self.doubted = first[:2]
        return tables.Header(delimiter, 0, choice.unnamed(width, name))


def _cells(line: str, delimiter: str) -> list[str]:
    line = line.replace("\t", " ") if delimiter == " " else line
    return trimmed(tables.split_row(line, delimiter))


def _has_integer_nodes(rows: dict[int, list[str]]) -> bool:
    n_pairs = sum(len(row) > 1 and all(map(_INTEGER, row[:2])) for row in rows.values())
    return 2 * n_pairs >= len(rows) > 0


def _stands_out(first: list[str], below: list[list[str]]) -> bool:
    """Tell whether a row without numbers stands above a column of them."""
    columns = zip(*(row for row in below if len(row) == len(first)), strict=True)
    return not any(map(is_number, first)) and any(all(map(is_number, cells)) for cells in columns)
