"""What each split makes of one character. The compiled splitter asks once and remembers."""

import re
import unicodedata
from collections.abc import Sequence
from enum import IntEnum, auto
from functools import cache
from typing import NamedTuple

# Scripts written without spaces, weighted by how much of a word one character is.
_WEIGHTS = {"CJK": 3, "HIRAGANA": 2, "KATAKANA": 1, "THAI": 1, "LAO": 1, "KHMER": 1, "MYANMAR": 1}
# Unicode's emoji, with the rest of their main blocks. The signs ©, ® and ™ are left out.
_EMOJI = (
    "[\u203c\u2049\u2194-\u2199\u21a9\u21aa\u231a\u231b\u2328\u23cf\u23e9-\u23fa\u24c2\u25aa\u25ab"
    "\u25b6\u25c0\u25fb-\u25fe\u2600-\u2767\u2794-\u27bf\u2934\u2935\u2b05-\u2b07\u2b1b\u2b1c\u2b50"
    "\u2b55\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]"
)
# Each joint, and how a word spells it. The last two are Arabic's separators in numbers.
_JOINTS = {
    **dict.fromkeys("'\u2019\u2018\u00b4\u05f3", "'"),
    **dict.fromkeys("-\u2010\u2011", "-"),
    **{joint: joint for joint in ".,:\u066b\u066c"},
}


class Kind(IntEnum):
    """The part that a character plays. Only the natural split needs more than three of them."""

    GAP = auto()  # never in a word, so text may be cut here
    SIGN = auto()  # punctuation that a link may hold
    JOINT = auto()  # punctuation that may also join the pieces of a word
    INVISIBLE = auto()  # read as if it were not there
    JOINER = auto()  # has no width, but is part of the spelling in Persian and Indic scripts
    MODIFIER = auto()  # belongs to the emoji before it
    EMOJI = auto()
    FLAG_LETTER = auto()  # two of these make a flag
    ATTACHED = auto()  # a mark, which belongs to the character before it
    LETTER = auto()
    BOUND_LETTER = auto()  # of a script in which an apostrophe never ends a word
    DIGIT = auto()


class Traits(NamedTuple):
    folded: str  # a space, a line feed, or the character as a word holds it: as wide in UTF-8
    kind: Kind = Kind.LETTER
    unstable: bool = False  # a word that holds it may still need ``normal_form``
    stacks: bool = False  # so may a word that holds two of these in a row
    weight: int = 0
    needs_context: bool = False  # its neighbours decide what becomes of it


def normal_form(text: str) -> str:
    return unicodedata.normalize("NFC", text.lower())


def natural_form(text: str) -> str:
    """Also drop the second dot that lowering gives to Turkish İ, and spell apostrophes alike."""
    return normal_form(text.lower().replace("i\u0307", "i").replace("\u02bc", "'"))


def is_unsegmented(tokens: Sequence[float], sizes: Sequence[float]) -> bool:
    """Judge a text by how many tokens, and how many bytes, have each weight.

    A run of seven Chinese characters is seldom a word. A run of four often is, but such runs are
    never most of a segmented text's tokens.
    """
    four, seven, half = 4 * _WEIGHTS["CJK"], 7 * _WEIGHTS["CJK"], sum(sizes) / 2
    mostly_long = sum(tokens[four:]) > sum(tokens[1:four])
    return sum(sizes[seven:]) > half or (mostly_long and sum(sizes[1:]) > half)


def _gap(character: str) -> Traits:
    return Traits("\n" if character in "\r\n" else " ", Kind.GAP)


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
        kind=Kind.ATTACHED if category == "M" or jamo else Kind.LETTER,
        unstable=composes or not simple or not unicodedata.is_normalized("NFC", lower),
        stacks=unicodedata.combining(character) != 0,
        weight=_WEIGHTS.get(unicodedata.name(character, "").partition(" ")[0], 0),
    )


def for_natural(character: str) -> Traits:
    if kind := _special_kind(character):
        needs_context = kind != Kind.SIGN  # a sign matters only in a link, after a joint
        unstable = character != normal_form(character)
        return Traits(
            _JOINTS.get(character, character), kind, unstable, needs_context=needs_context
        )
    traits = for_words("i" if character == "İ" else character)
    if character.isdecimal():
        return traits._replace(kind=Kind.DIGIT)
    script = unicodedata.name(character, "").partition(" ")[0]
    if traits.kind == Kind.LETTER and script in ("CYRILLIC", "HEBREW"):
        return traits._replace(kind=Kind.BOUND_LETTER)
    return traits._replace(unstable=True) if character == "\u02bc" else traits


def _special_kind(character: str) -> Kind | None:
    if character in _JOINTS:
        return Kind.JOINT
    if character.isascii():
        return Kind.SIGN if character in "!#$%&()*+/;=?@~" else None
    if character in "\u200c\u200d":
        return Kind.JOINER
    if character == "\u20e3" or "\U000e0020" <= character <= "\U000e007f":  # a keycap, or a tag
        return Kind.MODIFIER
    if "\U0001f1e6" <= character <= "\U0001f1ff":
        return Kind.FLAG_LETTER
    category = unicodedata.category(character)
    # A zero-width space is meant to separate, and joined files leave byte-order marks.
    if (category == "Cf" and character not in "\u200b\ufeff") or character in "\ufe0e\ufe0f":
        return Kind.INVISIBLE
    return Kind.EMOJI if category[0] in "SPC" and re.match(_EMOJI, character) else None


@cache
def _composing() -> frozenset[str]:
    """Find the characters that NFC may merge into the one before."""
    codes = map(chr, range(0x20000))  # the planes above hold no pairs
    parts = map(str.split, filter(None, map(unicodedata.decomposition, codes)))
    return frozenset(chr(int(p[1], 16)) for p in parts if len(p) == 2 and p[0][0] != "<")
