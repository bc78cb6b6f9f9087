import random
import re
import unicodedata

import pytest

import w2v
from w2v.data.reader import read_corpus
from w2v.data.rules import TextRules

pytestmark = pytest.mark.filterwarnings("ignore:nearly every sentence")
NATURAL = TextRules("natural")
FAMILY = "👨\u200d👩\u200d👧"
SCOTLAND = "🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"
PERSIAN = "نمی\u200cخواند"
SINHALA = "ශ්\u200dරී"
UUID = "deadbeef-face-4b1d-abcd-feedfacecafe"
CASES = [
    ("Won't don’t we'll I'm they'd you´ve", "won't don't we'll i'm they'd you've"),
    ("o'clock O’Brien ma'am aujourd'hui", "o'clock o'brien ma'am aujourd'hui"),
    ("м'ясо комп’ютер пʼять ג׳ירפה", "м'ясо комп'ютер п'ять ג'ירפה"),
    ("the dog's bowl, he's dogs' 'cat'", "the dog s bowl he s dogs cat"),
    ("l'eau qu’il d'été dell'anno c'è", "l eau qu il d été dell anno c è"),
    ("Ankara'da AB'nin 1990'larda '사랑'을", "ankara da ab nin 1990 larda 사랑 을"),
    (f"{PERSIAN} {SINHALA} Bundes\xadregierung", f"{PERSIAN} {SINHALA} bundesregierung"),
    ("\u200ca\u200c\u200cb\u200c c\u200e\u2060d e\u200bf\ufeffg", "a\u200cb cd e f g"),
    ("İnsan insan İSTANBUL I\u0307zmir i\u0307zmir", "insan insan istanbul izmir izmir"),
    ("3.14, 1,000. 10:30 v1.2.3 ۳٫۱۴ a,1", "3.14 1,000 10:30 v1.2.3 ۳٫۱۴ a 1"),
    ("U.S. U.S.A e.g., Ph.D. end.Next 1.a", "u.s u.s.a e.g ph.d end next 1 a"),
    (f"AB-1234 F\u201116's {UUID} 2024-01-02", f"ab-1234 f-16 s {UUID} 2024-01-02"),
    ("well-known don't-care 1--2 -3 4–5", "well known don't care 1 2 3 4 5"),
    ("see...https://t.co/Ab?x=1&y#z. (www.a.org/)", "see https://t.co/ab?x=1&y#z www.a.org/"),
    ('<a href="http://a.ru/Мир">pic.twitter.com/x…', "a href http://a.ru/мир pic.twitter.com/x"),
    ("and/or 3.5/10 www. http://t.cn/a好", "and or 3.5 10 www http://t.cn/a 好"),
    (f"hi😀😀{FAMILY}👍🏽ok❤\ufe0f❤", f"hi 😀 😀 {FAMILY} 👍🏽 ok ❤ ❤"),
    (f"🇫🇷🇮🇹{SCOTLAND}1\ufe0f\u20e3#\u20e3 © a™", f"🇫🇷 🇮🇹 {SCOTLAND} 1\u20e3 #\u20e3 a"),
    ("cafe\u0301 ΟΔΟΣ हिन्दी a_b #tag @you 好.我", "café οδος हिन्दी a_b tag you 好 我"),
]


@pytest.mark.parametrize(("text", "expected"), CASES)
def test_the_default_reads_words_as_people_write_them(read, text, expected):
    assert NATURAL.tokens(text) == expected.split(" ")
    assert read([text]) == [expected.split(" ")]


def kind(c):
    """One letter for each sort of character that ``PIECES`` and ``CASES`` hold."""
    category, name = unicodedata.category(c), unicodedata.name(c, "")
    if c in "\u200c\u200d":
        return "j"
    if c == "\u20e3" or name.startswith(("TAG ", "CANCEL TAG")):
        return "t"
    if c > "\U0001f000" or c == "❤":
        return "f" if name.startswith("REGIONAL") else "s" if "FITZPATRICK" in name else "e"
    if category[0] == "M":
        return "m"
    if category[0] in "LN" or c == "_":
        if name.startswith(("CYRILLIC", "HEBREW")):
            return "b"
        return "c" if name.startswith("CJK") else "d" if c.isdecimal() else "l"
    return c if c in "'-.,:/" else "," if c == "٫" else "!" if c in "!#$%&()*+;=?@~" else " "


LINK = re.compile(
    r"[a-z0-9]+://|www\.(?=(?![好我])[\w\u0300-\u036f\u0900-\u0dff])|([a-z0-9]+\.){1,3}[a-z][a-z0-9]+/"
)
PIECE = re.compile("[lbcd](j?[lbcdm])*")


def joins(head, joint, tail):
    kinds = "".join(map(kind, head + joint + tail))
    around = kinds[len(head) - 1] + kinds[len(head) + 1]
    if "c" in around:
        return False
    if joint == "-" or around == "dd":
        return True
    if joint == "'":
        is_syllable = re.fullmatch(".?[aeioy]", head) and tail != "s"
        return around[1] == "b" or tail in ("t", "d", "m", "ll", "re", "ve", "hui") or is_syllable
    return joint == "." and len(head + tail) <= 3 and "d" not in kinds


def plain_natural(line):
    """The rule of docs/methods.md, written the slow and obvious way."""
    text = re.sub("[\xad\u200e\u2060\ufe0f]", "", line)
    text = re.sub("[\u200c\u200d]+", lambda joiners: joiners[0][-1], text)
    text = text.translate(str.maketrans("’´׳\u2011İ", "'''-i"))
    text = "".join(c if c == "Σ" else c.lower() for c in text)
    kinds = "".join(
        "e" if c in "0123456789#*" and text[i + 1 : i + 2] == "\u20e3" else kind(c)
        for i, c in enumerate(text)
    )
    sequence = "".join("z" if c == "\u200d" else k for c, k in zip(text, kinds, strict=True))
    words, at = [], 0
    while at < len(text):
        piece = PIECE.match(kinds, at)
        if emoji := re.compile("ff?|[es]([ts]|z[es])*").match(sequence, at):
            words.append(text[at : (at := emoji.end())])
        elif not piece:
            at += 1
        elif (link := LINK.match(text, at)) and not {"e", "c"} & set(
            kinds[at : link.end() + (link[0] == "www.")]
        ):
            words.append(
                text[at : (at := re.compile("[lbdmj'.,:/!-]*[lbdm/]").match(kinds, at).end())]
            )
        else:
            while kinds[(end := piece.end()) : end + 1] in list("'-.,:"):
                tail = PIECE.match(kinds, end + 1)
                if not (
                    tail and joins(text[piece.start() : end], text[end], text[end + 1 : tail.end()])
                ):
                    break
                piece = tail
            words += [text[at:end]] if "d" in kinds[at:end] else text[at:end].split("-")
            at = end
    spelt = (word.lower().replace("i\u0307", "i").replace("ʼ", "'") for word in words)
    return [unicodedata.normalize("NFC", word) for word in spelt]


PIECES = [
    *"aeostIU19_''’..,:--//#*(\"  \n\r\téİΣяג好ʼ٫۳…❤😀🏽🇫🇷",
    *"\u0301\u0307\u200c\u200d\u200b\xad\ufe0f\u20e3\U000e0067",
    *["ll", "hui", "http://", "www.", "t.co/", "plain", "eight or more bytes"],
]


@pytest.mark.parametrize("in_tiny_blocks", [False, True])
def test_the_rule_holds_wherever_the_text_is_cut(read, saved, request, in_tiny_blocks):
    if in_tiny_blocks:
        request.getfixturevalue("tiny_buffers")
    rng = random.Random(0)
    alphabets = (rng.sample(PIECES, rng.choice([4, 8, 30])) for _ in range(1500))
    text = "\n".join("".join(rng.choices(some, k=rng.randrange(30))) for some in alphabets)
    lines = [*re.split("[\r\n]", text), *(text for text, _ in CASES), "a-1.é" * 500]
    expected = list(map(plain_natural, lines))
    assert [NATURAL.tokens(line) for line in lines] == expected
    path = saved("\n".join(lines))
    assert read(path, threads=3) == [words for words in expected if words]


def test_a_bad_byte_inside_a_joined_word_is_reported(saved):
    with pytest.raises(ValueError, match="at byte 9"):
        read_corpus(saved(b"I do won'\xfft"))


def test_queries_find_words_as_they_were_typed():
    typed = ["Don’t", "U.S.", "U.S", "İstanbul", "Bundes\xadregierung", PERSIAN, "AB\u20111234"]
    typed += ["❤\ufe0f", FAMILY, "1\ufe0f\u20e3", "https://t.co/AbC", "пʼять", "1,000"]
    vectors = w2v.train([" ".join([*typed, "c dog"])], embed_dim=4, epochs=1)
    for word in [*typed, "istanbul"]:
        assert vectors.similarity(word, NATURAL.tokens(word)[0]) == pytest.approx(1)
    for word in ["C++", "dog's", "$1,000", "don"]:
        with pytest.raises(KeyError):
            vectors.most_similar(word)


def test_a_stored_run_keeps_its_split(tmp_path):
    text, path = ["I won't go", "we won"], tmp_path / "run.w2v"
    options = {"embed_dim": 4, "epochs": 3, "checkpoint": path}
    w2v.train(text, split="words", callback=lambda *_: True, **options)
    for later in (w2v.train(text, **options), w2v.train(text, start_from=path), w2v.load(path)):
        assert "won't" not in later
        assert later.rules.tokens("won't") == ["won", "t"]
    with pytest.raises(ValueError, match="split was words and is now natural"):
        w2v.train(text, split="natural", **options)
