"""Decimal text and float32 convert exactly, in both directions."""

import locale
from decimal import Context, Decimal
from fractions import Fraction

import numpy as np
import pytest

from w2v.formats._parse import text_rows
from w2v.formats._print import print_rows

EXACT = Context(prec=400)


def parse(texts):
    line = ("w " + " ".join(texts) + "\n").encode()
    return text_rows(line, len(texts))[1][0]


def printed(values):
    return bytes(print_rows([b"w"], np.array([values], np.float32), "text")).decode().split()[1:]


def nearest(text):
    """Round once, in exact arithmetic, with ties to even."""
    guess = np.float32(text)
    around = [np.nextafter(guess, np.float32(side)) for side in (-np.inf, np.inf)]
    return min(
        [guess, *around],
        key=lambda x: (abs(Fraction(float(x)) - Fraction(text)), x.view(np.uint32) & 1),
    )


def floats(count):
    """Random floats of every size, and the edges of every exponent."""
    edges = (np.arange(256)[:, None] << 23) + [-2, -1, 0, 1, 2]
    bits = np.append(np.random.default_rng(0).integers(0, 1 << 32, count), edges)
    values = bits.astype(np.uint32).view(np.float32)
    return values[np.isfinite(values)]


def test_printed_numbers_read_back_here_and_through_a_double():
    # The shortest form of the last one, 7.038531e-26, changes when rounded twice.
    values = np.append(floats(100_000), np.uint32([0x80000000, 0x15AE43FD]).view(np.float32))
    texts = printed(values)
    assert parse(texts).tobytes() == values.tobytes()
    assert np.array([float(text) for text in texts], np.float32).tobytes() == values.tobytes()


def test_ordinary_numbers_are_printed_in_their_shortest_form():
    values = np.random.default_rng(0).standard_normal(5000, dtype=np.float32)
    shortest = [np.format_float_scientific(value) for value in values]
    assert list(map(Decimal, printed(values))) == list(map(Decimal, shortest))


def test_how_numbers_are_spelled():
    texts = ["0.0", "-0.0", "1.0", "0.1", "-12.5", "1200.0", "0.0001", "1e-05", "-1.5e+20", "1e-45"]
    assert printed([float(text) for text in texts]) == texts


def test_numbers_at_and_beside_halfway_points_round_once():
    texts = []
    for value in floats(300)[::3]:
        if abs(value) < 3e38:
            above = np.nextafter(value, np.float32(np.inf))
            half = EXACT.divide(EXACT.add(Decimal(float(value)), Decimal(float(above))), 2)
            texts += [str(half), f"{half:.8e}", f"{half:.16e}", f"{half:.18e}", f"{half:.30f}"]
            texts += [str(EXACT.next_plus(half)), str(EXACT.next_minus(half))]
    np.testing.assert_array_equal(parse(texts), [nearest(text) for text in texts])


def test_extreme_spellings():
    zeros = "0" * 500
    texts = [f"0.{zeros}15e501", f"15{zeros}e-501", f"{zeros}1.5{zeros}", "1e-" + "9" * 30, "0e999"]
    assert parse(texts).tolist() == [1.5, 1.5, 1.5, 0, 0]
    assert parse([str(2**64), "3.4028235e38"]).tolist() == [2.0**64, np.finfo(np.float32).max]


@pytest.mark.parametrize("text", ["-", ".", "e5", "1e", "1e+", "1.2.3", "--1", "1_0", "1e39", "1f"])
def test_what_is_no_float32_is_refused(text):
    assert len(text_rows(f"w {text}\n".encode(), 1)[1]) == 0


def test_a_locale_with_decimal_commas_changes_nothing():
    before = locale.setlocale(locale.LC_NUMERIC)
    try:
        locale.setlocale(locale.LC_NUMERIC, "de_DE.UTF-8")
    except locale.Error:
        pytest.skip("needs the de_DE.UTF-8 locale")
    try:
        assert printed(parse(["1.5", "2.5" + "0" * 30, "1.5e-40"])) == ["1.5", "2.5", "1.5e-40"]
    finally:
        locale.setlocale(locale.LC_NUMERIC, before)
