"""PNG and SVG pictures, drawn by matplotlib with no window and no change to its settings."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BytesIO
from unicodedata import bidirectional

import matplotlib
import numpy as np
from matplotlib import font_manager, style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.ticker import MaxNLocator

from w2v._warnings import warn
from w2v.formats import StrPath, atomic_write
from w2v.vectors.labels import label
from w2v.vectors.plots.placement import place
from w2v.vectors.plots.word_map import COLOURS, GREY, WordMap

# Lengths are in points, 72 to the inch.
DOT = 3.5  # the room kept around each dot
MARGIN = 20
PADDING = 3  # around a label
LEAST_SIDE, LEAST_AREA = 120, 300 * 300
ROOM = 6  # the map's area over that of its labels
SHAFT_SPOTS = 60  # along each arrow, for labels to keep clear of
DPI = 150
FONT = "DejaVu Sans"  # comes with matplotlib


def draw_map(word_map: WordMap, path: StrPath | None, kind: str | None) -> Figure:
    labels = [label(word) for word in word_map.words]
    if kind in ("png", None) and matplotlib.__version_info__ < (3, 11):
        labels = list(map(_as_drawn, labels))
    families = _families("".join(labels))
    plain = FontProperties(family=families, size=10)
    large = FontProperties(family=families, size=12.5)
    fonts = [large if i < word_map.named else plain for i in range(len(labels))]
    with _settings():
        ruler = FigureCanvasAgg(Figure(dpi=DPI)).get_renderer()  # type: ignore[no-untyped-call]
        measured = [
            (ruler.get_text_width_height_descent(text, font, False)[:2], font.get_size())
            for text, font in zip(labels, fonts, strict=True)
        ]
        sizes = np.array([(w * 72 / DPI, max(h * 72 / DPI, s)) for (w, h), s in measured]) + PADDING

        # The map grows with its labels, so that they have about the same room in any picture.
        points = word_map.points - word_map.points.min(axis=0)
        width, height = np.maximum(points.max(axis=0), max(points.max() / 3, 1e-6))
        points *= np.sqrt(max(sizes.prod(axis=1).sum() * ROOM, LEAST_AREA) / (width * height))
        shafts = [np.linspace(points[a], points[b], SHAFT_SPOTS) for a, b in word_map.arrows]
        centres = place(points, sizes, np.concatenate([points, *shafts]), DOT)

        corners = np.concatenate([points, centres - sizes / 2, centres + sizes / 2])
        low, high = corners.min(axis=0) - MARGIN, corners.max(axis=0) + MARGIN
        high = np.maximum(high, low + LEAST_SIDE)
        figure = Figure(tuple((high - low) / 72), DPI)
        axes = figure.add_axes((0, 0, 1, 1), xlim=(low[0], high[0]), ylim=(low[1], high[1]))
        axes.set_axis_off()

        ends = np.clip(points, centres - sizes / 2, centres + sizes / 2)
        far = np.hypot(*(ends - points).T) > 1.8 * DOT
        leaders = list(np.stack([points, ends], axis=1)[far])
        axes.add_collection(LineCollection(leaders, colors="#b8c0c7", linewidths=0.5, zorder=0))
        for tail, head in word_map.arrows:
            arrow = {"arrowstyle": "-|>", "color": GREY, "shrinkA": 5, "shrinkB": 5}
            axes.annotate("", tuple(points[head]), tuple(points[tail]), arrowprops=arrow)
        areas = [44 if font is large else 13 for font in fonts]
        axes.scatter(points[:, 0], points[:, 1], areas, word_map.colours, linewidths=0)
        for (x, y), text, font, colour in zip(
            centres, labels, fonts, word_map.colours, strict=True
        ):
            ink = "#15191d" if font is large else colour
            axes.text(x, y, text, font=font, color=ink, ha="center", va="center")
        axes.text(high[0] - 6, low[1] + 5, word_map.caption, size=7, color=GREY, ha="right")
        _save(figure, path, kind)
    return figure


def _as_drawn(text: str) -> str:
    """Before 3.11, matplotlib draws letters singly from the left, even in Hebrew or Arabic."""
    if not any(bidirectional(char) in ("R", "AL") for char in text):
        return text
    try:
        from arabic_reshaper import reshape
        from bidi import get_display
    except ImportError:
        raise ImportError(
            "this matplotlib would draw Hebrew and Arabic backwards; upgrade it to 3.11, "
            "pip install python-bidi arabic-reshaper, or write .svg or .html"
        ) from None
    return str(get_display(reshape(text)))


def draw_loss(history: list[float], path: StrPath | None, kind: str | None) -> Figure:
    with _settings():
        figure = Figure((6, 3.6), DPI, layout="constrained")
        axes = figure.add_subplot(xlabel="epoch", ylabel="mean loss")
        marker = "o" if len(history) <= 50 else ""
        axes.plot(range(1, len(history) + 1), history, marker=marker, ms=4, color=COLOURS[0])
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="#e4e8eb")
        _save(figure, path, kind)
    return figure


@contextmanager
def _settings() -> Iterator[None]:
    """Keep words as text, never formulas, and make the same map give the same file."""
    ours = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "w2v"}
    with style.context(["default", ours]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def _save(figure: Figure, path: StrPath | None, kind: str | None) -> None:
    if path is None:
        return
    buffer = BytesIO()
    figure.savefig(buffer, format="png" if kind == "png" else "svg", metadata={"Date": None})
    data = buffer.getvalue()
    if kind == "html":
        data = (
            b'<!doctype html><meta charset="utf-8"><title>w2v</title>\n'
            + data[data.index(b"<svg") :]
        )
    with atomic_write(path) as file:
        file.write(data)


def _families(text: str) -> list[str]:
    """List installed fonts that between them cover the text, and warn of what none covers."""
    families = [FONT]
    missing = set(map(ord, text)) - _characters(font_manager.findfont(FONT))
    # The system is asked afresh, since matplotlib's cache misses fonts installed after it.
    paths = sorted(font_manager.findSystemFonts()) if missing else []
    covers = {path: missing & _characters(path) for path in paths}
    while missing and covers:
        best = max(covers, key=lambda path: (len(covers[path] & missing), "Sans" in path))
        if not (found := covers.pop(best) & missing):
            break
        with suppress(RuntimeError):  # matplotlib cannot scale bitmap fonts, as for emoji
            font_manager.fontManager.addfont(best)
            families.append(font_manager.get_font(best).family_name)
            missing -= found
    if missing:
        warn(
            f"no installed font has {''.join(map(chr, sorted(missing)[:10]))!r}; install one, "
            "such as Noto Sans for that script, or write .html and let the browser choose"
        )
    return [*families, "sans-serif"]


def _characters(path: str) -> set[int]:
    try:
        return set(font_manager.get_font(path).get_charmap())
    except (OSError, RuntimeError):  # not a font that FreeType opens
        return set()
