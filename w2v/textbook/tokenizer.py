"""The original's WordTokenizer: a fixed vocabulary that turns text into row numbers."""

import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum
from itertools import chain

from w2v.data.corpus import as_ids
from w2v.data.rules import Split, TextRules, to_utf8
from w2v.data.scan import Scan, Text, choose_vocabulary
from w2v.data.sentences import add_sentences

UNKNOWN = "<unk>"


class WordTokenizer:
    """Build one with ``from_text`` or ``from_vocabulary``. Each line of a text is a sentence."""

    class UnknownPolicy(Enum):
        UNKNOWN_DROP = "drop"
        UNKNOWN_MAP_TO_UNK = "map"

    @dataclass(frozen=True)
    class Config:
        """``max_vocab_size`` 0 means no cap. The policy may also be given as "drop" or "map"."""

        add_unknown_token: bool = False
        max_vocab_size: int = 0
        unknown_policy: "WordTokenizer.UnknownPolicy | str" = "drop"

        def __post_init__(self) -> None:
            policy = WordTokenizer.UnknownPolicy(self.unknown_policy)
            object.__setattr__(self, "unknown_policy", policy)

    def __init__(self, words: list[str], policy: UnknownPolicy | str, rules: TextRules) -> None:
        self._words = words
        self._ids = {word: i for i, word in enumerate(words)}
        self._policy = self.UnknownPolicy(policy)
        self._rules = rules
        if len(self._ids) < len(words):
            twice = next(word for i, word in enumerate(words) if self._ids[word] != i)
            raise ValueError(f"the vocabulary holds {twice!r} twice")
        if self._policy is self.UnknownPolicy.UNKNOWN_MAP_TO_UNK and UNKNOWN not in self._ids:
            raise ValueError(
                f"mapping unknown words needs {UNKNOWN} in the vocabulary; "
                "add it, or choose the policy UNKNOWN_DROP"
            )

    @classmethod
    def from_text(
        cls,
        text: str,
        config: Config | None = None,
        *,
        add_unknown_token: bool = False,
        split: Split = "words",
    ) -> "WordTokenizer":
        """Number the words by first appearance or, under a cap, by falling count."""
        if config is None:
            config = cls.Config(add_unknown_token, 0, "map" if add_unknown_token else "drop")
        elif add_unknown_token:
            raise ValueError("give add_unknown_token in the config, not beside it")
        if operator.index(config.max_vocab_size) < 0:
            raise ValueError(f"max_vocab_size must be 0 or more, not {config.max_vocab_size}")
        rules = TextRules(split)
        known = [UNKNOWN] if config.add_unknown_token else []
        scan = Scan(known)
        if isinstance(split, str):
            scan.add_texts([Text([to_utf8(_checked(text))])], rules)
        else:
            add_sentences(scan, _lines(text), rules)
        if not len(scan.order):
            raise ValueError("the text has no words")
        ids = scan.order[scan.order >= len(known)]
        if config.max_vocab_size:
            ids = choose_vocabulary(scan.counts, ids, max_size=config.max_vocab_size)
        return cls([*known, *map(str, scan.lexicon.keys(ids))], config.unknown_policy, rules)

    @classmethod
    def from_vocabulary(
        cls, words: Iterable[str], config: Config | None = None, *, split: Split = "words"
    ) -> "WordTokenizer":
        """Number the words as listed. Only the config's policy is used; without one it is map."""
        if isinstance(words, str):
            raise TypeError("the vocabulary must be a list of words, not one string")
        rules = TextRules(split)
        entries = [rules.normalise(_checked(word)) for word in words]
        if not entries or not all(entries):
            raise ValueError("the vocabulary must have at least one word, and no empty one")
        return cls(entries, config.unknown_policy if config else "map", rules)

    @property
    def vocab_size(self) -> int:
        return len(self._words)

    @property
    def vocabulary(self) -> list[str]:
        return list(self._words)

    @property
    def unknown_policy(self) -> UnknownPolicy:
        return self._policy

    def tokenize_sentences(self, text: str) -> list[list[int]]:
        """Return one list of ids a line. An unknown word is an error, whatever the policy."""
        try:
            return [[self._ids[word] for word in words] for words in self._sentences(text)]
        except KeyError as error:
            raise ValueError(
                f"{error} is not in the vocabulary; tokenize_flat_with_policy allows unknown words"
            ) from None

    def tokenize_flat(self, text: str) -> list[int]:
        return list(chain.from_iterable(self.tokenize_sentences(text)))

    def tokenize_flat_with_unknown(self, text: str) -> tuple[list[int], int]:
        """Return the ids with unknown words mapped to ``<unk>``, and how many were."""
        if UNKNOWN not in self._ids:
            raise ValueError(f"the vocabulary has no {UNKNOWN} to map unknown words to")
        ids = self._flat(text)
        return [self._ids[UNKNOWN] if i < 0 else i for i in ids], ids.count(-1)

    def tokenize_flat_with_policy(self, text: str) -> tuple[list[int], int]:
        """Return the ids with unknown words mapped or dropped, and how many were."""
        if self._policy is self.UnknownPolicy.UNKNOWN_MAP_TO_UNK:
            return self.tokenize_flat_with_unknown(text)
        ids = self._flat(text)
        known = [i for i in ids if i >= 0]
        if not known:
            raise ValueError("no word of the text is in the vocabulary")
        return known, len(ids) - len(known)

    def decode(self, token_ids: Iterable[int]) -> str:
        ids = as_ids(token_ids, self.vocab_size)
        if not len(ids):
            raise ValueError("there are no ids to decode")
        return " ".join([self._words[i] for i in ids.tolist()])

    def lookup(self, word: str) -> int:
        """Return the id of the normalised word, or -1."""
        return self._ids.get(self._rules.normalise(_checked(word)), -1)

    def word(self, token_id: int) -> str:
        return self.decode([token_id])

    def _sentences(self, text: str) -> list[list[str]]:
        sentences = [words for words in self._rules.tokens_batch(_lines(text)) if words]
        if not sentences:
            raise ValueError("the text has no words")
        return sentences

    def _flat(self, text: str) -> list[int]:
        return [self._ids.get(word, -1) for words in self._sentences(text) for word in words]


def _checked(text: str) -> str:
    if not isinstance(text, str):
        raise TypeError(f"expected a string, not {type(text).__name__}")
    return text


def _lines(text: str) -> list[str]:
    return re.split("[\r\n]+", _checked(text))
