"""How text becomes keys: the split, and the phrases learnt in training."""

import pickle
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

from w2v.data import characters
from w2v.settings import check_split

if TYPE_CHECKING:
    from w2v.data._split import Splitter

Split = str | Callable[[str], Iterable[str]]
Pair = tuple[str, str]


@dataclass(frozen=True)
class TextRules:
    """``split`` is a name, a function, or None for a function that was not passed again.

    ``phrases`` holds the pairs that each pass joins. ``min_count`` records the threshold that
    chose the vocabulary, and has no effect on later text.
    """

    split: Split | None = "words"
    phrases: tuple[tuple[Pair, ...], ...] = field(default=(), repr=False)
    min_count: int = field(default=1, compare=False)

    def __post_init__(self) -> None:
        if self.split is not None:
            check_split("split", self.split)

    def __reduce__(self) -> tuple[Any, ...]:
        """Take even a lambda to another process. What cannot go is left out, as from a file."""
        if not callable(self.split):
            return TextRules, (self.split, self.phrases, self.min_count)
        import cloudpickle

        try:
            function = cloudpickle.dumps(self.split)
        except (pickle.PicklingError, TypeError):  # it holds a lock, or a compiled tokenizer
            function = pickle.dumps(None)
        return _unpickled, (function, self.phrases, self.min_count)

    @property
    def lowers(self) -> bool:
        """Whether words are lower-cased and NFC-normalised."""
        return self.split in ("natural", "words", "chars", "jieba")

    def normal_form(self, text: str) -> str:
        """Finish the spelling of words under a split that ``lowers``."""
        is_natural = self.split == "natural"
        return characters.natural_form(text) if is_natural else characters.normal_form(text)

    def normalise(self, word: str) -> str:
        """Spell a query as training would have: ``Cat`` is ``cat``, ``New York`` ``new_york``."""
        if self.phrases and isinstance(self.split, str):
            parts = self._split([word])[0]
            if len(parts) > 1 and len(joined := self.join(parts)) == 1:
                return str(joined[0])
        if self.split == "natural" and not word.isalnum():
            # U.S. is u.s, but C++ is not c: a query may lose only a last full stop.
            parts = self._split([word])[0]
            if len(parts) == 1 and _count_signs(parts[0]) >= _count_signs(word.removesuffix(".")):
                return parts[0]
        if self.split == "ascii":
            return re.sub("[A-Z]+", lambda capitals: capitals[0].lower(), word)
        return self.normal_form(word) if self.lowers else word

    def normalise_all(self, words: list[str]) -> list[str]:
        """``normalise`` many words, of which most are only letters and digits."""
        joined = "\n".join(words)
        if self.phrases or self.split == "ascii" or joined.count("\n") != len(words) - 1:
            return list(map(self.normalise, words))
        normal = self.normal_form(joined) if self.lowers else joined
        forms = words if normal == joined else normal.split("\n")
        if self.split != "natural" or joined.replace("\n", "").isalnum():
            return forms
        return [f if w.isalnum() else self.normalise(w) for w, f in zip(words, forms, strict=True)]

    def tokens(self, text: str) -> list[str]:
        """Split one text into keys, with phrases joined."""
        return self.tokens_batch([text])[0]

    def tokens_batch(self, texts: Iterable[str]) -> list[list[str]]:
        """Do as ``tokens`` for many texts, faster."""
        sentences = self._split(list(texts))
        return [self.join(words) for words in sentences] if self.phrases else sentences

    def join(self, words: list[Any]) -> list[Any]:
        """Join the phrases in a sentence that is already split."""
        for pairs in self._passes:
            joined: list[str] = []
            previous = None
            for word in words:
                if (previous, word) in pairs:
                    joined[-1], previous = phrase(joined[-1], word), None
                else:
                    joined.append(previous := word)
            words = joined
        return words

    def to_dict(self) -> dict[str, Any]:
        return {
            "split": self.split if isinstance(self.split, str) else "function",
            "phrases": [[list(pair) for pair in pairs] for pairs in self.phrases],
            "min_count": self.min_count,
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any], split: Split | None = None) -> "TextRules":
        """Restore ``to_dict``'s result. ``split`` gives back a function, which no file can hold."""
        try:
            name = saved["split"]
            phrases = tuple(tuple([(a, b) for a, b in pairs]) for pairs in saved.get("phrases", ()))
        except (KeyError, TypeError, ValueError) as error:
            raise ValueError(f"the model's text rules are damaged: {error!r}") from None
        rules = cls(None if name == "function" else name, phrases, saved.get("min_count", 1))
        return rules.with_split(split)

    def with_split(self, split: Split | None) -> "TextRules":
        """Take a function again. Any other change of split is an error."""
        if split is None or split == self.split:
            return self
        if isinstance(self.split, str) or not callable(split):
            ours = f"split={self.split!r}" if isinstance(self.split, str) else "a split function"
            raise ValueError(f"the model was trained with {ours}, so split cannot be {split!r}")
        return TextRules(split, self.phrases, self.min_count)

    def splitter(self) -> "Splitter":
        """Return the compiled part of a named split."""
        return _splitter("words" if self.split == "jieba" else self.split)

    def segment(self, text: str) -> str:
        """Put in the spaces that the compiled splitter cannot find by itself."""
        return _jieba()(text) if self.split == "jieba" else text

    def call(self, text: str) -> list[str]:
        """Split one sentence with the user's function."""
        if not callable(self.split):
            raise ValueError(
                "the model was trained with a split function, which could not be stored with it; "
                "pass the same function again as split=, in Python"
            )
        text = one_line(text).removeprefix("\ufeff").strip()
        words = self.split(text) if text else []
        if isinstance(words, str | bytes) or not isinstance(words, Iterable):
            raise TypeError(f"the split function must return a list of words, not {words!r:.40}")
        return list(words)

    def _split(self, texts: list[str]) -> list[list[str]]:
        for text in texts:
            if not isinstance(text, str):
                raise TypeError(f"a text must be a string, not {text!r:.40}")
        if not isinstance(self.split, str) or not texts:
            return [self.call(text) for text in texts]
        folded = self.splitter().fold(to_utf8(self.segment("\n".join(map(one_line, texts)))))
        if self.lowers and not folded.isascii():
            folded = self.normal_form(folded)
        return [line.split() for line in folded.split("\n")]

    @cached_property
    def _passes(self) -> list[frozenset[Pair]]:
        return [frozenset(pairs) for pairs in self.phrases]


def _unpickled(function: bytes, *others: Any) -> TextRules:
    return TextRules(pickle.loads(function), *others)


def _count_signs(text: str) -> int:
    return sum(unicodedata.category(character)[0] in "PSZ" for character in text)


def phrase(first: str, second: str) -> str:
    return f"{first}_{second}"


def one_line(sentence: str) -> str:
    """A string or a cell is one sentence, whatever line breaks it holds."""
    return sentence.replace("\n", " ").replace("\r", " ")


def to_utf8(text: str) -> bytes:
    # Half a surrogate pair, as cut tweets have, is no character and becomes "?".
    return text.encode(errors="replace")


@cache
def _splitter(name: str) -> "Splitter":
    from w2v.data._split import Splitter

    special = {
        "natural": characters.for_natural,
        "whitespace": characters.for_whitespace,
        "ascii": characters.for_ascii,
    }
    return Splitter(special.get(name, characters.for_words), name == "chars")


@cache
def _jieba() -> Callable[[str], str]:
    try:
        import rjieba
    except ImportError:
        raise ImportError("the jieba split needs rjieba: pip install rjieba") from None

    def cut(match: re.Match[str]) -> str:
        run = match[0]
        if run.isascii():
            return run
        # An ASCII letter at either end may be part of a longer word, such as café.
        before, after = ("" if end.isascii() else " " for end in (run[0], run[-1]))
        return before + " ".join(rjieba.cut(run)) + after

    # jieba would cut other scripts into single letters, so it sees only Chinese and ASCII (T恤).
    runs = re.compile("[0-9A-Za-z〇\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]+")
    return lambda text: runs.sub(cut, text)
