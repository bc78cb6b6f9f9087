"""What each split makes of one character. The compiled splitter asks once and remembers."""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

# Scripts written without spaces, weighted by how much of a word one character is.
_WEIGHTS = {"CJK": 3, "HIRAGANA": 2, "KATAKANA": 1, "THAI": 1, "LAO": 1, "KHMER": 1, "MYANMAR": 1}


class Traits(NamedTuple):
    folded: str  # a space, a line feed, or the character as a word holds it: as wide in UTF-8
    mark: bool = False  # it belongs to the character before it
    unstable: bool = False  # a word that holds it may still need ``normal_form``
    stacks: bool = False  # so may a word that holds two of these in a row
    weight: int = 0


def normal_form(text: str) -> str:
    return unicodedata.normalize("NFC", text.lower())


def is_unsegmented(tokens: Sequence[float], sizes: Sequence[float]) -> bool:
    """Judge a text by how many tokens, and how many bytes, have each weight.

    A run of seven Chinese characters is seldom a word. A run of four often is, but such runs are
    never most of a segmented text's tokens.
    """
    four, seven, half = 4 * _WEIGHTS["CJK"], 7 * _WEIGHTS["CJK"], sum(sizes) / 2
    mostly_long = sum(tokens[four:]) > sum(tokens[1:four])
    return sum(sizes[seven:]) > half or (mostly_long and sum(sizes[1:]) > half)


def _gap(character: str) -> Traits:
    return Traits("\n" if character in "\r\n" else " ")


def for_whitespace(character: str) -> Traits:
    # Joined files leave byte-order marks in the middle.
    return _gap(character) if character.isspace() or character == "\ufeff" else Traits(character)


def for_ascii(character: str) -> Traits:
    return for_words(character) if character.isascii() else _gap(character)


def for_words(character: str) -> Traits:
    category = unicodedata.category(character)[0]
    if category not in "LMN" and character != "_":
        return _gap(character)
    lower = character.lower()
    # Capital sigma lowers by its place in the word, and a few letters change width.
    simple = character != "Σ" and len(lower) == 1 and len(lower.encode()) == len(character.encode())
    # Hangul's conjoining vowels and finals are letters that behave as marks.
    jamo = "\u1160" <= character <= "\u11ff"
    composes = jamo or ((category == "M" or character > "\uffff") and character in _composing())
    return Traits(
        folded=lower if simple else character,
        mark=category == "M" or jamo,
        unstable=composes or not simple or not unicodedata.is_normalized("NFC", lower),
        stacks=unicodedata.combining(character) != 0,
        weight=_WEIGHTS.get(unicodedata.name(character, "").partition(" ")[0], 0),
    )


@cache
def _composing() -> frozenset[str]:
    """Find the characters that NFC may merge into the one before."""
    codes = map(chr, range(0x20000))  # the planes above hold no pairs
    parts = map(str.split, filter(None, map(unicodedata.decomposition, codes)))
    return frozenset(chr(int(p[1], 16)) for p in parts if len(p) == 2 and p[0][0] != "<")
