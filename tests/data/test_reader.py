import signal
import threading
from collections import Counter
from itertools import chain, repeat

import numpy as np
import pandas as pd
import pytest

from w2v.data import scan
from w2v.data.reader import read_corpus
from w2v.data.rules import TextRules
from w2v.data.scan import default_min_count

LINES = ["The cat sat on the mat.", "", "A dog, a café!"]
TOKENS = [["the", "cat", "sat", "on", "the", "mat"], ["a", "dog", "a", "café"]]
IDS = [[501, 2**62, -1], [777, 501, 0]]


@pytest.mark.parametrize("wrap", [list, tuple, iter, pd.Series, lambda x: np.array(x, object)])
@pytest.mark.parametrize("sentences", [LINES, [TOKENS[0], [], TOKENS[1]]])
def test_any_iterable_gives_the_same_corpus(read, tiny_buffers, wrap, sentences):
    assert read(wrap(sentences)) == TOKENS


def test_one_shot_input_is_read_once(read, saved):
    with saved("a b\nc d e\n").open() as file:
        assert read(map(str.split, file)) == [["a", "b"], ["c", "d", "e"]]

    def reusing_one_list():
        tokens = ["a"]
        for word in "bc":
            tokens[1:] = word
            yield tokens

    assert read(reusing_one_list()) == [["a", "b"], ["a", "c"]]


@pytest.mark.parametrize("split", ["words", "whitespace", str.split])
def test_an_open_file_may_begin_with_a_mark(read, saved, split):
    with saved("\ufeffa b\n").open(encoding="utf-8") as file:
        assert read(file, split=split) == [["a", "b"]]


def test_a_string_is_one_sentence(read):
    assert read(["a b\r\nc", "d e"]) == [["a", "b", "c"], ["d", "e"]]


def test_tokens_are_taken_as_they_are(read):
    tokens = [["El Paso", "", "a\n", "a", "a\0", "e\u0301", "7", 7, "我们今天去公园散步"]]
    assert read(tokens) == tokens
    assert read_corpus(tokens, min_count=1)[1].normalise("El Paso") == "El Paso"
    assert read([{"b", "c", "a"}, np.array(["d", "a"])]) == [["a", "b", "c"], ["d", "a"]]


@pytest.mark.parametrize(
    "source",
    [
        IDS,
        np.array(IDS),
        np.asfortranarray(IDS),
        np.array(IDS, ">i8"),
        [np.array(IDS[0]), np.array([], int), np.array(IDS[1], np.uint16)],
        [list(row) for row in np.array(IDS)],
        pd.Series(IDS),
    ],
)
def test_integer_ids(read, tiny_buffers, source):
    assert read(source) == IDS
    assert {type(word) for word in read_corpus(source, min_count=1)[0].words} == {int}


def test_signed_and_unsigned_ids_stay_apart(read):
    rows = [np.array([2**64 - 1, 5], np.uint64), [-1, 5, 2**64 - 1, -(2**63)]]
    assert read_corpus(rows, min_count=1)[0].words == [2**64 - 1, 5, -1, -(2**63)]
    with pytest.raises(ValueError, match=r"sentence 0: .* 64 bits"):
        read([[2**64]])


def test_a_long_sentence_stays_whole(read, saved):
    words = ["a", "b"] * 100_000 + ["y", "z"] * 50
    assert read([words]) == read(saved(" ".join(words)), threads=2) == [words]
    assert read(np.array([[1, 2] * 40_000])) == [[1, 2] * 40_000]


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_words_go_by_falling_count_then_first_appearance(saved, monkeypatch, threads):
    monkeypatch.setattr(scan, "BLOCK_BYTES", 2000)
    numbers = np.random.default_rng(0).zipf(1.2, 30_000) % 5000
    words = [f"{'w' * (n % 23)}{n}" for n in numbers]
    corpus, _ = read_corpus(saved(" ".join(words)), min_count=2, threads=threads)
    expected = [pair for pair in Counter(words).most_common() if pair[1] >= 2]
    assert list(zip(corpus.words, corpus.counts, strict=True)) == expected
    kept = dict(expected)
    assert [corpus.words[i] for i in corpus.ids[:-1]] == [word for word in words if word in kept]


def test_spellings_of_a_word_share_its_first_appearance():
    assert read_corpus(["e\u0301 b b é"], min_count=1)[0].words == ["é", "b"]


def test_rare_words_go_and_leave_no_empty_sentence(read, tiny_buffers):
    lines = ["x", "y z", "a q b a", *"rstuvw", "b a c c", "p"]
    assert read(lines, min_count=2) == [["a", "b", "a"], ["b", "a", "c", "c"]]
    assert read(lines, max_vocab_size=2) == [["a", "b", "a"], ["b", "a"]]


def test_min_count_can_follow_the_size():
    lengths = 149_999, 150_000, 999_999, 1_000_000, 1_500_000, 2_000_000, 10**10
    assert [default_min_count(n) for n in lengths] == [1, 2, 2, 3, 4, 5, 5]
    corpus, rules = read_corpus([["a"] * 149_999 + ["b"]], min_count=None)
    assert (corpus.words, rules.min_count) == (["a"], 2)
    with pytest.raises(ValueError, match=r"min_count=5 .* highest count is 2"):
        read_corpus([["a", "b", "a"]], min_count=5)


def test_known_words_keep_their_rows():
    options = {"known": ["dog", 7, "Old", "cat"], "min_count": 2}
    corpus, _ = read_corpus(["yak cat ox ox yak ox emu"], **options)
    assert corpus.words == ["dog", 7, "Old", "cat", "ox", "yak"]
    assert corpus.counts.tolist() == [0, 0, 0, 1, 3, 2]
    assert corpus.ids.tolist() == [5, 3, 4, 4, 5, 4, -1]
    assert len(read_corpus(["cat cat ox ox"], max_vocab_size=2, **options)[0].words) == 4
    with pytest.raises(ValueError, match="no room"):
        read_corpus(["ox ox"], max_vocab_size=4, **options)


def test_saved_rules_apply_as_they_are(read):
    rules = TextRules("whitespace", ((("New", "York"),),))
    for source in (
        ["in New York!", "in New York"],
        [["in", "New", "York!"], ["in", "New", "York"]],
    ):
        assert read(source, rules=rules) == [["in", "New", "York!"], ["in", "New_York"]]
        assert read_corpus(source, min_count=1, rules=rules)[1] == rules
    with pytest.raises(ValueError, match="pass the same function again"):
        read(["a b"], rules=TextRules(None))
    assert read(["a b"], rules=TextRules(None), split=str.split) == [["a", "b"]]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_count": -1}, "min_count must be at least 0"),
        ({"min_count": 2.5}, "min_count must be a whole number"),
        ({"max_vocab_size": 0}, "max_vocab_size"),
        ({"threads": 0}, "threads"),
        ({"phrases": -1}, "phrases"),
        ({"split": "space"}, "split must be"),
        ({"encoding": "utf-9"}, "no text encoding"),
        ({"encoding": "hex"}, "no text encoding"),
        ({"encoding": "cp1252"}, "applies to files"),
        ({"column": "text"}, "applies to files"),
        ({"split": "words"}, "token lists are taken as they are"),
        ({"rules": TextRules(), "phrases": 1}, "own phrases"),
        ({"rules": TextRules(), "split": "chars"}, "trained with"),
        ({"known": ["a", "a"]}, "must all differ"),
    ],
)
def test_bad_settings_fail_before_reading(options, message):
    def source():
        yield ["a", "b"]
        raise AssertionError

    with pytest.raises((TypeError, ValueError), match=message):
        read_corpus(source(), **options)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (["a b", None], "sentence 1 is missing"),
        ([np.nan, "a b"], "sentence 0 is missing"),
        (pd.Series(["a b", "c", None], dtype="string"), "sentence 2 is missing"),
        ([["a"], float("nan")], "sentence 1 is missing"),
        ([["a"], ["b", None]], "sentence 1: tokens must be strings or integers, not None"),
        (np.ones((2, 2)), "sentence 0: tokens must be"),
        (np.ma.masked_equal([[1, 0]], 0), "sentence 0: tokens must be"),
        ([[True]], "sentence 0: tokens must be"),
        ([["a"], "b c"], "sentence 1 is 'b c', not a list"),
        (["b c", ["a"]], r"sentence 1 is \['a'\], not a string"),
        ([1, 2], "sentence 0 is 1"),
        ([b"a b"], "sentence 0 is b'a b'; decode"),
        ([{"text": "a b"}], "sentence 0 is"),
        (pd.DataFrame({"some text": ["a b"]}), "pass one column"),
        ({"a b": 1}, "must be a path"),
        (None, "must be a path"),
        ([], "no words"),
        ([[], []], "no words"),
        (["?!"], "no words"),
        ("the cat sat", "a string is a path"),
        ([["x" * (2**20 + 1)]], "longer than the limit"),
    ],
)
def test_bad_input_names_the_cause(source, message):
    with pytest.raises((TypeError, ValueError, FileNotFoundError), match=message):
        read_corpus(source, min_count=1)


@pytest.mark.parametrize("source", [[["red fox"], ["blue cat"]], ["red", "fox"]])
def test_one_token_sentences_warn(source):
    with pytest.warns(UserWarning, match="only one word"):
        read_corpus(source, min_count=1)


@pytest.mark.parametrize("interrupt", [False, True])
def test_a_failure_reaches_the_caller_and_the_threads_end(tiny_buffers, interrupt):
    def source():
        yield from repeat("a b c d e f g h", 100)
        if interrupt:
            signal.raise_signal(signal.SIGINT)
        raise ZeroDivisionError

    before = threading.active_count()
    with pytest.raises(KeyboardInterrupt if interrupt else ZeroDivisionError):
        read_corpus(source(), threads=3)
    assert threading.active_count() == before


UNSEGMENTED = [
    "今天天气很好，我们一起去公园散步。",
    "质量很好，物流很快，好评",
    "私は猫が好きです。今日はとても暑いですね。",
    "วันนี้อากาศดีมาก เราไปเดินเล่นที่สวนสาธารณะ",
]


@pytest.mark.parametrize("line", UNSEGMENTED)
def test_unsegmented_text_stops_unless_it_is_the_lesser_part(read, line):
    with pytest.raises(ValueError, match=r"--split jieba .* --split chars"):
        read([line] * 9 + ["some English words"] * 3)
    assert len(read([line] * 3 + ["some English words"] * 30)) == 33
    assert len(read([line], split="chars")[0]) > 9


def test_a_huge_unsegmented_corpus_stops_early(monkeypatch):
    monkeypatch.setattr(scan, "EARLY_CHECK_BYTES", 1000)
    with pytest.raises(ValueError, match="--split"):
        read_corpus(chain(repeat(UNSEGMENTED[0], 100_000), [None]))


@pytest.mark.parametrize(
    "line",
    [
        "我 喜欢 自然语言处理",
        "私 は コンピューター が 好き です",
        "เรา ไป มหาวิทยาลัย",
        "나는 고양이를 좋아합니다",
    ],
)
def test_segmented_text_just_works(read, line):
    assert read([line]) == [line.split()]
