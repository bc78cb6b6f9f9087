"""A compressed file gives all of its content, or an error."""

import bz2
import gzip
import io
import lzma
import struct
import zipfile

import pytest

import w2v
from w2v._streams import COMPRESSIONS, CompressionError, _zstd, compressed, open_stream

PARTS = [b"the cat sat\n" * 30_000, b"", b"a dog ran\n" * 9, b"yaks graze\n" * 9]
COMPRESS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": _zstd().compress}
each_kind = pytest.mark.parametrize("kind", COMPRESS)


def content(data):
    with open_stream(io.BufferedReader(io.BytesIO(data))) as stream:
        return io.BufferedReader(stream).read()


@each_kind
def test_joined_streams_are_read_to_the_end(kind):
    assert content(b"".join(map(COMPRESS[kind], PARTS))) == b"".join(PARTS)


@each_kind
@pytest.mark.parametrize("last", [False, True])
def test_a_later_stream_with_a_bad_start_is_an_error(kind, last):
    first, second, third = map(COMPRESS[kind], [PARTS[2], PARTS[3], PARTS[2]])
    for at in range(3):
        for byte in (0, second[at] ^ 1):
            bad = second[:at] + bytes([byte]) + second[at + 1 :]
            with pytest.raises(CompressionError):
                content(first + bad + (b"" if last else third))


@each_kind
def test_a_cut_in_a_later_stream_or_text_after_the_last_is_an_error(kind):
    first, second = map(COMPRESS[kind], PARTS[2:])
    for tail in [b"appended text\n", *(second[:size] for size in range(1, len(second)))]:
        with pytest.raises(CompressionError):
            content(first + tail)


@pytest.mark.parametrize("zeros", [4, 512, 1 << 18])
def test_xz_may_be_padded(zeros):
    assert content(b"".join(lzma.compress(p) + bytes(zeros) for p in PARTS)) == b"".join(PARTS)


@pytest.mark.parametrize("magic", [0x184D2A50, 0x184D2A5F])
def test_zstd_may_open_with_a_skippable_frame(tmp_path, magic):
    skippable = magic.to_bytes(4, "little") + b"\4\0\0\0size"
    (tmp_path / "a").write_bytes(b"".join(skippable + COMPRESS["zst"](part) for part in PARTS))
    vectors = w2v.train(tmp_path / "a", epochs=1, embed_dim=2, subsample=0)
    assert dict(zip(vectors.words, vectors.counts, strict=True))["yaks"] == 9


def test_text_that_only_starts_like_a_compressed_file_is_text():
    for text in (b"BZhang wrote", b"(aside)", b"P*M"):
        assert content(text) == text


@pytest.mark.parametrize("extension", COMPRESSIONS)
def test_what_we_write_detects_its_own_damage(tmp_path, extension):
    text = bytes(range(256))  # which does not shrink, so that a flipped bit still decodes
    with (tmp_path / "a").open("wb") as file, compressed(file, extension) as out:
        out.write(text)
    data = (tmp_path / "a").read_bytes()
    for at in range(6, len(data)):
        flipped = bytearray(data)
        flipped[at] ^= 1 << at % 8
        try:
            found = content(flipped)
        except CompressionError:
            continue
        assert found == text  # the bit was one that means nothing, such as gzip's time


@pytest.mark.parametrize("extension", COMPRESSIONS)
def test_a_model_whose_compression_is_cut_in_its_last_bytes_is_refused(tmp_path, extension):
    path = tmp_path / f"a.w2v{extension}"
    w2v.WordVectors(["ox"], [[1, 2]]).save(path)
    path.write_bytes(path.read_bytes()[:-2])
    with pytest.raises(ValueError, match=r"breaks off|cut short"):
        w2v.load(path)


@pytest.mark.parametrize("name", ["a.bin.gz", "a.zip"])
def test_the_first_rows_are_checked_by_the_checksum_at_the_end(name, tmp_path):
    plain, path = tmp_path / "a.bin", tmp_path / name
    w2v.WordVectors(map(str, range(20_000)), [[0.25] * 50] * 20_000).save(plain)
    if name == "a.zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.write(plain, plain.name)
    else:
        path.write_bytes(gzip.compress(plain.read_bytes(), compresslevel=0))
    assert w2v.load(path, limit=2)["0"][0] == 0.25
    path.write_bytes(path.read_bytes().replace(struct.pack("<f", 0.25), struct.pack("<f", 1), 1))
    with pytest.raises(ValueError, match="damaged"):
        w2v.load(path, limit=2)
    assert w2v.load(path, limit=2, partial=True)["0"][0] == 1
