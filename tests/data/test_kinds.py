import gzip
import io
import pickle
import tarfile
import zipfile

import numpy as np
import pytest

import w2v
from w2v.data import kinds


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
        assert kinds.kind_of(tmp_path / name) == kind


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
        "\x1b[1mbold\x1b[0m \x1b[1mlog\x1b[0m\n",
    ],
)
def test_prose_and_ids_are_text(saved, text):
    assert kinds.kind_of(saved(text)) == kinds.TEXT


FOREIGN = {
    "zip archive": zipped(a="x", b="y"),
    "tar archive": tarred(),
    "7z archive": b"7z\xbc\xaf\x27\x1c\0\4" + bytes(30),
    "Parquet": b"PAR1\x15\x04\x15\x10" + bytes(30),
    "PNG": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(30),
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
    assert what in kinds.kind_of(saved(FOREIGN[what])).what
