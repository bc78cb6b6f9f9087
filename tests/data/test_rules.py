import copy
import json
import pickle
import re
import sys
import threading
import unicodedata

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import w2v
from w2v.data import rules as rules_module
from w2v.data.reader import read_corpus
from w2v.data.rules import TextRules

pytestmark = pytest.mark.filterwarnings("ignore:nearly every sentence")
TRICKY = (
    "aEZ_9 .\n\r\0éÉe\u0301\u0323\u0338İıẞßΣσΟKÅȺ猫豈ि्ऩ़ொா\u1100\u1161\u11a8가\ufe0f😀𐐀\u3000\x85\x1c"
)
texts = st.text(st.sampled_from(TRICKY) | st.characters(codec="utf-8"), max_size=60)


def plain_words(line):
    """The split "words", written the slow and obvious way."""
    words = [""]
    for c in line:
        kind = "M" if "\u1160" <= c <= "\u11ff" else unicodedata.category(c)[0]
        if kind in "LN" or c == "_" or (kind == "M" and words[-1]):
            words[-1] += c
        else:
            words.append("")
    return [unicodedata.normalize("NFC", word.lower()) for word in words if word]


@pytest.mark.parametrize(
    ("split", "text", "expected"),
    [
        ("words", "Café Straße, РУССКИЙ it's a_b", "café straße русский it s a_b"),
        ("words", "हिन्दी भाषा सुंदर है", "हिन्दी भाषा सुंदर है"),
        ("words", "B12 in 2024", "b12 in 2024"),
        ("words", "cafe\u0301 ΟΔΟΣ. ΣΟΦΟΣ", "café οδος σοφος"),
        ("words", "I ❤\ufe0fyou\ud83d too", "i you too"),
        ("words", "猫\u3000喜欢，鱼", "猫 喜欢 鱼"),
        ("ascii", "Café 猫 R2d2", "caf r2d2"),
        ("whitespace", "C++\u3000It's\te\u0301 <unk>", "C++ It's e\u0301 <unk>"),
        ("chars", "猫爱鱼。Ab น้ำ e\u0301", "猫 爱 鱼 a b น้ ำ é"),
        ("jieba", "我们喜欢北京。Cafés很好，T恤 Мир", "我们 喜欢 北京 cafés 很 好 t恤 мир"),
        (lambda text: text.split("|"), "A|b", "A b"),
    ],
)
def test_splits(read, split, text, expected):
    assert TextRules(split).tokens(text) == expected.split(" ")
    assert read([text], split=split) == [expected.split(" ")]


@settings(
    derandomize=True, max_examples=150, deadline=None, suppress_health_check=list(HealthCheck)
)
@given(texts)
def test_files_and_queries_follow_the_plain_rule(read, saved, tiny_buffers, text):
    text += "\n" + "padding " * 9  # so that no text is empty or mostly Chinese
    lines = re.split("[\r\n]", text)
    path = saved("\n" * 1000 + text if "\0" in text else text)  # no text opens with a NUL
    for split, expected in [
        ("words", map(plain_words, lines)),
        ("ascii", ([w.lower() for w in re.findall(r"\w+", line, re.ASCII)] for line in lines)),
        ("whitespace", (line.replace("\ufeff", " ").split() for line in lines)),
        ("chars", TextRules("chars").tokens_batch(lines)),
    ]:
        expected = list(expected)
        assert TextRules(split).tokens_batch(lines) == expected
        assert read(path, split=split) == [words for words in expected if words]


def test_every_character_with_a_case_or_a_decomposition():
    changing = [
        c for c in map(chr, range(0x20000)) if c.lower() != c or unicodedata.decomposition(c)
    ]
    forms = [form for c in changing for form in (c, unicodedata.normalize("NFD", c))]
    text = " ".join(f"a{form}" for form in [*forms, "한", "\u1112\u1161\u11ab", "하\u11ab"])
    corpus, _ = read_corpus([text], min_count=1, split="words")
    assert [corpus.words[i] for i in corpus.ids[:-1]] == plain_words(text)
    corpus, rules = read_corpus([text], min_count=1, split="natural")
    assert [corpus.words[i] for i in corpus.ids[:-1]] == rules.tokens(text)


@pytest.mark.parametrize(
    ("split", "expected"),
    [("words", "café!"), ("ascii", "cafÉ!"), ("whitespace", "CAFÉ!"), (str.split, "CAFÉ!")],
)
def test_queries_are_normalised_as_the_text_was(split, expected):
    assert TextRules(split).normalise("CAFÉ!") == expected


def test_phrases_apply_in_passes_and_survive_saving():
    rules = TextRules("words", ((("new", "york"), ("york", "city")), (("new_york", "city"),)), 3)
    for again in (
        TextRules.from_dict(json.loads(json.dumps(rules.to_dict()))),
        pickle.loads(pickle.dumps(rules)),
    ):
        assert (again, again.min_count) == (rules, 3)
        assert again.tokens("New York City, york city") == ["new_york_city", "york_city"]
        assert again.normalise("New York") == "new_york"
        assert again.normalise("Old York") == "old york"
    assert rules.tokens_batch([]) == []


def test_a_function_must_be_passed_again_only_to_split_text():
    saved = TextRules(str.split, ((("A", "b"),),)).to_dict()
    without = TextRules.from_dict(saved)
    assert without.normalise("Cat") == "Cat"
    assert without.to_dict() == saved
    with pytest.raises(ValueError, match="pass the same function again"):
        without.tokens("A b")
    assert TextRules.from_dict(saved, str.split).tokens("A b") == ["A_b"]
    with pytest.raises(ValueError, match="trained with a split function"):
        TextRules.from_dict(saved, "words")
    with pytest.raises(ValueError, match="trained with split='words'"):
        TextRules.from_dict(TextRules().to_dict(), str.split)


def test_clear_errors(monkeypatch):
    with pytest.raises(ValueError, match="one of natural, words, whitespace"):
        TextRules("word")
    with pytest.raises(ValueError, match="damaged"):
        TextRules.from_dict({"split": "words", "phrases": [[1]]})
    with pytest.raises(TypeError, match="list of words"):
        TextRules(str.lower).tokens("a b")
    with pytest.raises(TypeError, match="must be a string"):
        TextRules().tokens(None)
    rules_module._jieba.cache_clear()
    monkeypatch.setitem(sys.modules, "rjieba", None)
    with pytest.raises(ImportError, match="pip install rjieba"):
        read_corpus("never-opened.txt", split="jieba")


def test_vectors_with_any_split_function_can_go_to_another_process():
    vectors = w2v.train(["a|b|c"], split=lambda text: text.split("|"), embed_dim=4, epochs=1)
    sent = pickle.loads(pickle.dumps(vectors))
    assert sent == vectors
    assert sent.rules.tokens("b|c") == ["b", "c"]

    lock = threading.Lock()  # which nothing can pickle
    vectors = w2v.train(["a b"], split=lambda text: lock and text.split(), embed_dim=4, epochs=1)
    assert copy.deepcopy(vectors).rules.tokens("a b") == ["a", "b"]
    sent = pickle.loads(pickle.dumps(vectors))
    assert sent.most_similar("a") == vectors.most_similar("a")
    with pytest.raises(ValueError, match="pass the same function again"):
        sent.rules.tokens("a b")


def test_config_says_how_the_text_was_read(saved):
    path = saved("".join(f"a{i} New\nYork won't{i}\n\n" for i in range(9)))
    vectors = w2v.train(path, phrases=1, unit="paragraph", embed_dim=4, epochs=1)
    config = vectors.config
    assert [config[name] for name in ("split", "phrases", "unit")] == ["natural", 1, "paragraph"]
    assert w2v.train(path, **config) == vectors
    assert w2v.train(path, start_from=vectors, **config).rules == vectors.rules
    ids = w2v.train([[1, 2, 3]], embed_dim=4, epochs=1)
    assert w2v.train([[1, 2, 3]], **ids.config) == ids


def test_config_says_how_the_files_were_read(saved):
    path = saved("id,text\n1,café noir\n".encode("cp1252") + b"2,\x81\n", "a.csv")
    with pytest.warns(UserWarning, match="skipped 1"):
        vectors = w2v.train(path, column="text", encoding="cp1252", skip_bad_lines=True)
    with pytest.warns(UserWarning, match="skipped 1"):
        assert w2v.train(path, **vectors.config) == vectors


def test_a_config_asks_for_its_split_function():
    vectors = w2v.train(["A b"], split=str.split)
    with pytest.raises(ValueError, match="pass it again"):
        w2v.train(["A b"], **vectors.config)
    assert w2v.train(["A b"], **vectors.config | {"split": str.split}) == vectors
