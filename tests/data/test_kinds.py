import gzip
import io
import pickle
import tarfile
import uuid
import zipfile

import numpy as np
import pytest

import w2v
from w2v.data import kinds


def kind_of(path):
    with kinds.open_content(path) as (stream, suffix):
        return kinds.identify(io.BufferedReader(stream).peek(), suffix)[0]


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("a.txt"))
    return buffer.getvalue()


@pytest.mark.parametrize("shape", [(1, 2), (2, 3), (50, 100), (3, 700), (3, 5000)])
@pytest.mark.parametrize(
    ("name", "format", "kind"),
    [
        ("a.txt", "text", kinds.VECTORS),
        ("a.txt.gz", "glove", kinds.VECTORS),
        ("a.bin", "binary", kinds.BINARY_VECTORS),
        ("a.xz", "w2v", kinds.MODEL),
    ],
)
def test_all_that_we_write_is_known_again(tmp_path, shape, name, format, kind):
    for seed in range(5):
        matrix = np.random.default_rng(seed).standard_normal(shape)
        w2v.WordVectors(range(shape[0]), matrix).save(tmp_path / name, format=format)
        assert kind_of(tmp_path / name) == kind


@pytest.mark.parametrize(
    "text",
    [
        "",
        "BMW makes cars\n",
        "MZ and PAR1 are codes\n",
        "5 1\n3 4\n2 7\n",
        "1 2\n3 4 5\n6 7 8\n",
        "1 2 0.5\n2 3 0.25\n",
        "cat dog 7.5\nox elk 2.0\n",
        "pi is near 3.14\n",
        "{a brace} opens this\n",
        "[[Otter]]s swim\n",
        "<s> the cat </s>\n",
        "<html> opens a page\n",
        "<svg is no tag\n",
        '{"Hello": he said}\n',
        '[{"a" is odd\n',
        "NET PROFIT 1986\n" + "Shr of the year 1.25 1.10\n" * 9,
        "1 1\nChapter 1\n",
        "3 2\nu1 5 6\nu2 7 8\nu3 7 9\n",
        "p1 250.01 401.9 272.4\np2 428.0 414.01\np3 250.00 401.1 530.81 311.0\n",
        "a\x01b\x01c\x02d\n" * 9,
        "\x1b[1mbold\x1b[0m \x1b[1mlog\x1b[0m\n",
    ],
)
def test_prose_and_ids_are_text(saved, text):
    assert kind_of(saved(text)) == kinds.TEXT


FOREIGN = {
    "zip archive": zipped(a="x", b="y"),
    "tar archive": tarred(),
    "7z archive": b"7z\xbc\xaf\x27\x1c\0\4" + bytes(30),
    "PNG": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(30),
    "binary": b"NIST_1A\n".ljust(1024) + bytes(range(256)),
    "PDF": b"%PDF-1.4\n1 0 obj\n",
    "pickle": pickle.dumps(["a b"]),
    "web page": b"\n<!DOCTYPE html>\n<title>a</title>",
    "XML": gzip.compress(b'<mediawiki xmlns="a">\n'),
    "JSON document": b'{\n  "name": "a"\n}\n',
    "LFS pointer": b"version https://git-lfs.github.com/spec/v1\nsize 12\n",
    "binary data": np.random.default_rng(0).integers(1, 256, 999, np.uint8).tobytes(),
}


@pytest.mark.parametrize("what", FOREIGN)
def test_foreign_files_are_named(saved, what):
    assert what in kind_of(saved(FOREIGN[what])).what


@pytest.mark.parametrize("what", FOREIGN)
@pytest.mark.parametrize("options", [{}, {"encoding": "latin-1"}, {"column": "text"}])
def test_a_foreign_corpus_is_refused_by_name(read, saved, what, options):
    with pytest.raises(ValueError, match=f"corpus.txt is .*{what}.*, not text; ."):
        read(saved(FOREIGN[what]), **options)


@pytest.mark.parametrize("what", FOREIGN)
def test_vectors_and_test_sets_name_it_alike(saved, what):
    for use in (w2v.load, w2v.WordVectors(["a"], [[1]]).evaluate):
        with pytest.raises(ValueError, match=f"corpus.txt.* is .*{what}"):
            use(saved(FOREIGN[what]))


def test_a_zip_of_one_file_is_that_file(read, saved):
    data = zipped(**{"in/": "", "in/text8": "a b c", "__MACOSX/in/._text8": "\0"})
    assert read(saved(data, "text8.zip")) == [["a", "b", "c"]]
    with pytest.raises(ValueError, match="zip archive is cut"):
        read(saved(data[:-30]))
    with pytest.raises(ValueError, match=r"is a table.* choose"):
        read(saved(zipped(**{"a.csv": "id,text\n1,a b\n"}), "a.zip"))
    assert w2v.load(saved(zipped(a="ox 1 2\n"), "a.zip")).words == ["ox"]


@pytest.mark.parametrize("split", ["words", str.split])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_wikipedia_extracts(read, saved, tiny_buffers, split, end):
    path = saved('{"id": "0", "text": "otters swim\\nin caf\\u00e9s"}' + end, "wiki_00")
    with pytest.raises(ValueError, match=r"choose one with column=.*'id', 'text'"):
        read(path, split=split)
    assert read(path, column="text", split=split) == [["otters", "swim", "in", "cafés"]]
    article = '<doc id="0" url="https://a.org/?curid=0" title="A > B">\notters swim\n\n</doc>\n'
    path = saved((article * 2).replace("\n", end).rstrip(), "wiki_01")
    assert read(path, split=split) == [["otters", "swim"]] * 2


def test_what_is_plainly_not_the_corpus_is_left_out(read, saved, tmp_path):
    saved("a b", "a.txt"), saved("c d", "in/b.txt"), saved("about", "README.md")
    vectors = w2v.WordVectors(list("abc"), np.eye(3) + 0.5)
    for name in ("old.vec", "old.bin", "old.w2v"):
        vectors.save(tmp_path / name)
    vectors.plot(tmp_path / "map.html")
    saved(FOREIGN["PNG"], "a.png"), saved(FOREIGN["PDF"], "a.pdf")
    (tmp_path / "link").symlink_to("gone")
    with pytest.warns(UserWarning, match="left out 8 file.*a.png.*dead link.*old.vec") as caught:
        assert read(tmp_path) == [["a", "b"], ["c", "d"]]
    assert len(caught) == 1
    assert read(str(tmp_path / "*.txt")) == [["a", "b"]]
    assert read(str(tmp_path / "**" / "*.txt")) == [["a", "b"], ["c", "d"]]
    assert read(tmp_path / "README.md") == read(str(tmp_path / "*.md")) == [["about"]]
    with pytest.raises(ValueError, match=r"old\.vec is a vector file, not text.*start_from"):
        read(tmp_path / "old.vec")
    with pytest.raises(ValueError, match=r"no file of the corpus can be read.*PDF"):
        read(str(tmp_path / "*.pdf"))
    with pytest.raises(FileNotFoundError):
        read(str(tmp_path / "*.absent"))


def test_vectors_with_commas_are_no_text(saved):
    assert kind_of(saved(",0,1\n" + "ox,0.1,-0.2\n" * 9, "vectors.dat")) == kinds.VECTORS
    assert kind_of(saved("".join(w + " -0.12345" * 300 + "\n" for w in "a,.b"))) == kinds.VECTORS


def test_markup_and_tables_among_texts(read, saved, tmp_path):
    saved("<b> a", "a.txt"), saved('<package id="a"/>', "a.xml"), saved('<TEI xmlns="a">', "tei")
    with pytest.warns(UserWarning, match="left out 2 file"):
        assert read(tmp_path) == [["b", "a"]]
    saved("id,score\n1,2\n", "results.csv")
    with pytest.raises(ValueError, match=r"results\.csv is a table.*'texts/\*\.txt'"):
        read(tmp_path)


def test_notes_beside_tables_are_left_out(read, saved, tmp_path):
    saved('{"text": "a b"}', "a.jsonl"), saved("text\nabout", "README"), saved("to do", "notes.txt")
    saved(FOREIGN["JSON document"], "dataset_info.json")
    with pytest.warns(UserWarning, match="left out 3 file"):
        assert read(tmp_path, column="text") == [["a", "b"]]
    with pytest.raises(ValueError, match="no column 'txet'"):
        read(tmp_path, column="txet")


@pytest.mark.parametrize("split", ["words", str.split])
def test_lines_that_do_not_decode_can_be_skipped(read, saved, tiny_buffers, split):
    path = saved("un café\n".encode() + b"a caf\xe9 here\r\nb c\n\xff")
    with pytest.raises(ValueError, match="--skip-bad-lines"):
        read(path, split=split)
    with pytest.warns(UserWarning, match=r"skipped 2 bad line.*a caf\? here"):
        assert read(path, split=split, skip_bad_lines=True) == [["un", "café"], ["b", "c"]]


def test_sentences_may_end_in_a_files_name(read):
    assert read(["please open notes.txt", "then read data.csv"])[1][:2] == ["then", "read"]


def test_a_min_count_of_0_keeps_every_word(read):
    assert read([["a"] * 200_000 + ["b"]], min_count=0)[0][-1] == "b"


@pytest.mark.parametrize("key", [uuid.UUID(int=7), 7.0])
def test_other_keys_are_told_how_to_convert(read, key):
    vectors = w2v.WordVectors([7], [[1]])
    for use in (lambda: read([[key]]), lambda: w2v.WordVectors([key], [[1]])):
        with pytest.raises(TypeError, match=r"str\(\).*int\(\).*to_pylist"):
            use()
    with pytest.raises(TypeError, match=r"str\(\)"):
        vectors.most_similar(key)


def lines(line):
    keys = np.random.default_rng(0).integers(1, 500, (60, 5)).tolist()
    return "".join(line.format(*row, n=1 + at % 5) + "\n" for at, row in enumerate(keys))


@pytest.mark.parametrize(
    "text",
    [
        lines("{} {}"),
        "# Nodes: 500\n# From\tTo\n" + lines("u{}\tu{}"),
        lines("{} {} 0.{}"),
        "user,film,rating,time\r\n" + lines("{n},m{},{n}.5,1260759{:03}\r"),
        lines("{}::{}::{n}::978300{:03}"),
        lines("u{};tea{};2024-05-0{n} 20:15"),
    ],
    ids=lambda text: text[:12],
)
def test_records_that_are_learnt_as_text_get_a_warning(saved, read, text):
    for path in (saved(text), saved(gzip.compress(text.encode("utf-16")), "a.gz")):
        with pytest.warns(UserWarning, match="--graph.*--by"):
            assert read(path) == read(path, split="natural")


@pytest.mark.parametrize(
    "text",
    [
        lines("{} {} {}"),
        lines("m{},m{},m{},m{},m{}"),
        lines("{n} {n} {n}"),
        "a b\n" * 99,
        lines("{} {} {} {} {} 0 0 0"),
        lines("{} {}") + lines("{} {} {}"),
        lines("{n}\tfilm {} is good"),
        lines("I saw {}, and left"),
        "a b\nc d\n",
    ],
    ids=lambda text: text[:12],
)
def test_text_and_histories_get_no_warning(saved, read, text):
    assert read(saved(text))
