"""The checksum by which ``train`` knows the lists that ``build_vocab`` read."""

from w2v.gensim._checksum import checksum


def test_every_character_counts():
    words = {
        "a" * before + letter + "a" * after
        for letter in ("", "b", "\0", "é", "\u0161", "\U00010061", "\ud800")
        for before in range(20)
        for after in range(20)
    }
    keys = [*words, "\u6161", -1, 0, 97]  # the first has the bytes of "aa"
    assert len({checksum([[key]]) for key in keys}) == len(keys)


def test_equal_lists_agree_however_they_were_made():
    text = "a ab abcdefgh abcdefghi é 日本語のテキスト"
    first, second = ([[*text.split(), "", 2**40] for _ in range(2000)] for _ in range(2))
    assert all(hash(word) and word.encode() for word in second[0][:6])  # which strings remember
    assert checksum(first) == checksum(second) != checksum(second[1:])


def test_anything_else_has_none():
    for odd in (("a",), "a", [b"a"], [True], [2**63], None):
        assert checksum([["a"]] * 9 + [odd]) is None
