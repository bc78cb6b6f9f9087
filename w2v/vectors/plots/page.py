"""A map as one HTML page that needs no other file and no network."""

import json
from pathlib import Path

from w2v.formats import StrPath, atomic_write
from w2v.vectors.labels import label, printable
from w2v.vectors.plots.projection import nearest_others
from w2v.vectors.plots.word_map import WordMap

NEAREST = 6  # listed on hover


def write_page(word_map: WordMap, path: StrPath) -> None:
    points = word_map.points - word_map.points.min(axis=0)
    points /= max(points.max(), 1e-6)
    others, cosines = nearest_others(word_map.vectors, NEAREST)
    data = {
        "words": [printable(word) for word in word_map.words],
        "labels": [label(word) for word in word_map.words],
        "points": points.round(5).tolist(),
        "colours": word_map.colours,
        "nearest": others.tolist(),
        "cosines": cosines.round(2).tolist(),
        "named": word_map.named,
        "arrows": word_map.arrows,
        "caption": word_map.caption,
    }
    # With no "<" in it, nothing in the data can end its script element or open a comment.
    text = json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
    template = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    with atomic_write(path) as file:
        file.write(template.replace("{{map}}", text).encode())
