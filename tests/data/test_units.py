import gzip
import random
import re

import pytest

import w2v
from w2v.data.reader import read_corpus
from w2v.data.sources import as_source
from w2v.settings import SPLITS, Settings

pytestmark = pytest.mark.filterwarnings("ignore:nearly every sentence")


@pytest.mark.parametrize("split", [*SPLITS, str.split])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_paragraphs_and_files(read, saved, split, end):
    text = "\ufeffa b\nc\n \t\nd\n  e\n\n\nf".replace("\n", end)
    paths = [saved(text), saved(gzip.compress("g\nh\n".encode("utf-16")), "more.gz")]
    for unit, expected in [
        ("line", "ab c d e f g h"),
        ("paragraph", "abc de f gh"),
        ("file", "abcdef gh"),
    ]:
        assert read(paths, split=split, unit=unit) == list(map(list, expected.split()))


@pytest.mark.parametrize("unit", ["paragraph", "file"])
@pytest.mark.parametrize("seed", range(8))
def test_units_do_not_depend_on_blocks_or_shares(read, saved, tiny_buffers, unit, seed):
    rng = random.Random(seed)
    pieces = ["a", "é", "猫", " ", "\u3000", "\xa0", "\n", "\r\n", "\r"]
    texts = ["".join(rng.choices(pieces, k=400)) for _ in range(4)]
    paths = [saved(text, f"{i}.txt") for i, text in enumerate(texts)]
    if unit == "paragraph":
        texts = [p for text in texts for p in re.split(r"\n\s*\n", re.sub("\r\n?", "\n", text))]
    expected = [text.split() for text in texts if text.split()]
    source = as_source(paths, Settings(unit=unit))
    for split in ("whitespace", str.split):
        assert read(source, split=split) == expected
        shares = [source.share(i, 3, lambda *_: None) for i in range(3)]
        assert [words for share in shares for words in read(share, split=split)] == expected


def test_phrases_cross_wrapped_lines(read, saved):
    path = saved("".join(f"a{i} New\nYork b{i}\n\n" for i in range(9)))
    assert read(path, unit="paragraph", phrases=1)[0] == ["a0", "new_york", "b0"]


@pytest.mark.parametrize("unit", ["paragraph", "file"])
@pytest.mark.parametrize("tail", [b"\xff more", b"\xe4"])
def test_a_bad_byte_keeps_its_offset(saved, unit, tail):
    with pytest.raises(ValueError, match="at byte 8"):
        read_corpus(saved(b"a\r\nb\r\n\r\n" + tail), unit=unit)


def test_only_plain_files_have_units(saved):
    with pytest.raises(ValueError, match="given in Python is already one sequence"):
        read_corpus(["a b"], unit="file")
    with pytest.raises(ValueError, match="cell of a column is already one sequence"):
        read_corpus(saved("text\na b\n", "a.csv"), column="text", unit="paragraph")


def test_a_checkpoint_knows_its_unit(saved, tmp_path):
    path = saved("a b\nc d\n\ne f\n")
    options = {"embed_dim": 4, "epochs": 3, "checkpoint": tmp_path / "run.w2v"}
    w2v.train(path, unit="paragraph", callback=lambda *_: True, **options)
    with pytest.raises(ValueError, match="another run: the corpus"):
        w2v.train(path, **options)
    resumed = w2v.train(path, unit="paragraph", **options)
    assert resumed == w2v.train(["a b c d", "e f"], embed_dim=4, epochs=3)
