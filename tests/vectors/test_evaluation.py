import numpy as np
import pytest

import w2v
from w2v.vectors import evaluation, search
from w2v.vectors.questions import Analogies, WordPairs, read_questions


@pytest.fixture
def file(tmp_path):
    def write(content):
        path = tmp_path / "set.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture(scope="module")
def grid():
    """Word ``x3y1`` is the sum of two vectors and noise, so most analogies hold. Cases vary."""
    rng = np.random.default_rng(0)
    xs, ys = rng.standard_normal((2, 9, 12))
    cells = [(case, i, j) for i in range(9) for j in range(9) for case in "xX"[: 1 + (i + j) % 2]]
    cells = [cells[at] for at in rng.permutation(len(cells))]
    matrix = [xs[i] + ys[j] + 0.6 * rng.standard_normal(12) for _, i, j in cells]
    return w2v.WordVectors([f"{case}{i}y{j}" for case, i, j in cells], matrix)


@pytest.mark.parametrize("within", [90, 300_000])
@pytest.mark.parametrize("case_sensitive", [False, True])
def test_scores_equal_gensims(grid, as_gensim, file, within, case_sensitive, monkeypatch):
    monkeypatch.setattr(evaluation, "QUESTIONS", 100)
    monkeypatch.setattr(search, "TILE", 5000)
    draws = np.random.default_rng(1).integers(10, size=(600, 4))  # 9 makes an unknown word
    twin = as_gensim(grid)
    ours = {"within": within, "case_sensitive": case_sensitive}
    theirs = {"restrict_vocab": within, "case_insensitive": not case_sensitive}

    lines = [f"x{i}y{j} x{i}y{m} x{k}y{j} x{k}y{m}" for i, j, k, m in draws]
    path = file("\n".join([": one", *lines[:250], ": two", *lines[250:]]))
    score, (accuracy, sections) = (
        grid.evaluate(path, **ours),
        twin.evaluate_word_analogies(path, **theirs),
    )
    assert 0.2 < score.accuracy == accuracy < 0.9
    assert (score.total, score.coverage) == (600, score.attempted / 600)
    for section, expected in zip([*score.sections.values(), score], sections, strict=True):
        assert section.correct == len(expected["correct"])
        assert section.attempted == len(expected["correct"] + expected["incorrect"])

    path = file(
        "\n".join(f"x{i}y{j}\tx{k}y{m}\t{(i == k) + m / 4}" for i, j, k, m in draws if j != m)
    )
    score = grid.evaluate(path, **ours)
    pearson, spearman, unknown = twin.evaluate_word_pairs(path, **theirs)
    assert (score.pearson, score.spearman) == pytest.approx((pearson[0], spearman[0]), abs=1e-5)
    assert score.coverage == pytest.approx(1 - unknown / 100)


@pytest.mark.parametrize("method", ["3cosadd", "3cosmul"])
def test_evaluation_gives_the_answers_of_analogy(vectors, file, method):
    questions = [vectors.words[at : at + 3] for at in range(0, 150, 3)]
    lines = [" ".join([*q, vectors.analogy(*q, method=method)[0][0]]) for q in questions]
    assert vectors.evaluate(file("\n".join([": all", *lines])), method=method).correct == 50


def test_integer_keys_can_be_evaluated(file):
    vectors = w2v.WordVectors([7, 8, 9], [[1, 0], [1, 1], [0, 1]])
    assert vectors.evaluate(file("7 8 5\n7 9 1\n0 1 3\n")).coverage == 2 / 3


def test_nothing_usable(vectors, file):
    score = vectors.evaluate(file(": s\nw1 w2 w3 x\n: empty\n"))
    assert (score.accuracy, score.attempted, score.total) == (0, 0, 1)
    assert score.sections["empty"].coverage == 0
    with pytest.raises(ValueError, match="1 of the 2 word pairs"):
        vectors.evaluate(file("w1 w2 1\nw1 x 2\n"))
    with pytest.raises(ValueError, match="same score"):
        vectors.evaluate(file("w1 w2 1\nw1 w3 1\n"))


@pytest.mark.parametrize(
    "content",
    [
        "# a comment 1\ncat\tdog\t7.5\nox\telk\t2",
        "\ufeffWord 1,Word 2,Human (mean)\r\ncat,dog,7.5\r\n\r\nox,elk,2\r\n",
        "Similarity in 2024\n\nw1;w2;score\ncat;dog;7,5;\nox;elk;2;\n;;;\n",
        '"cat", "dog", "7,5"\r"ox", "elk", "2"\r',
        '"cat" ; "dog" ; 7.5\n"ox" ; "elk" ; 2\n',
        "  cat   dog  7.5\nox\telk 2e0\n",
        "cat\tdog\t7.5\r\nox\telk\t2\r\n".encode("utf-16"),
        "Similarity, 2024\na,b,score\ncat,dog,7.5\nox,elk,2\n",
        "word1\tword2\tPOS\tSimLex999\tconc(w1)\ncat\tdog\tN\t7.5\t4.9\nox\telk\tN\t2\t4.8\n",
        "cat\tdog\tV\t7.5\tNONE\nox\telk\tV\t2\tSYNONYMS\n",
        ",word1,word2,similarity\n0,cat,dog,7.5\n1,ox,elk,2\n",
        ",similarity,word1,word2,relation\n0,7.5,cat,dog,none\n1,2,ox,elk,synonyms\n",
        "POS,word2,word1,score\nnoun,cat,dog,7.5\nnoun,ox,elk,2\n",
        "a;b;rater 1;mean\ncat;dog;7;7,5\nox;elk;3;2\n",
        "w1\tw2\tPOS\tsim\tconc\ncat\tdog\tN\t7,5\t4,9\nox\telk\tN\t2,0\t4,8\n",
        "Word 1\tWord 2\tHuman (mean)\t1\t2\ncat\tdog\t7.5\t7\t8\nox\telk\t2\t1\t3\n",
        "id,w1,w2,sim rank,score\n1,cat,dog,1,7.5\n2,ox,elk,2,2\n",
        "W1 W2 POS AVG_SCORE SCORES..\ncat dog N 7.5 7 8\nox elk N 2 1 3\n",
        "sep=;\ncat;dog;７．５\nox;elk;2\n",
    ],
)
def test_word_pairs_as_people_save_them(file, content):
    assert read_questions(file(content)) == WordPairs([("cat", "dog"), ("ox", "elk")], [7.5, 2])


def test_tags_between_the_words_are_no_words(file):
    lines = [f"{n}\tcat{n}\tn\tdog{n}\tv\tsome context\t{n}.5" for n in range(9)]
    assert read_questions(file("\n".join(lines))).pairs[0] == ("cat0", "dog0")


def test_an_empty_score_is_not_taken_from_the_next_column(file):
    content = "a\tb\tscore\tother\nox\telk\t\t9\n" + "cat\tdog\t1\t9\n" * 9
    with pytest.warns(UserWarning, match="skipped 1 line"):
        assert read_questions(file(content)).scores == [1] * 9


@pytest.mark.parametrize(("a", "b"), ["ab", "猫狗"])
def test_short_words_are_no_tags(file, a, b):
    assert read_questions(file(f"{a}\t{b}\tV\t7.5\tNONE\n" * 9)).pairs == [(a, b)] * 9


def test_the_score_is_not_guessed_among_several_columns(file):
    rows = "a\tb\t7\t7.5\t8\nc\td\t1\t2\t3\n"
    with pytest.raises(ValueError, match=r"3 columns of numbers.*'score'"):
        read_questions(file(rows))
    assert read_questions(file("x\ty\tlow\tscore\thigh\n" + rows)).scores == [7.5, 2]


@pytest.mark.parametrize(
    ("content", "section"),
    [
        ("a b c d\ne f g h\n", "analogies"),
        ("word1,word2,word3,word4\r\na,b,c,d\r\ne,f,g,h\r\n", "analogies"),
        ("a b c JJ_JJR d\ne f g JJ_JJR h\n", "JJ_JJR"),
        (",type,word1,word2,word3,target\n0,JJ,a,b,c,d\n1,JJ,e,f,g,h\n", "JJ"),
    ],
)
def test_analogies_without_section_lines(file, content, section):
    assert read_questions(file(content)) == Analogies([(section, [tuple("abcd"), tuple("efgh")])])


def test_analogies_as_people_save_them(file):
    content = "\ufeff# from a set here\r\n:family\r\n\r\na\tb  c d \r\n: 2 3\r\n#a 1 2 3"
    expected = [("family", [("a", "b", "c", "d")]), ("2 3", [("#a", "1", "2", "3")])]
    assert read_questions(file(content)) == Analogies(expected)


@pytest.mark.parametrize(
    "content",
    [
        ": s\na b c\na b c d\n",
        "a b 1\na c n/a\nb c 2\n",
        "w1,w2,score\na,c,\na,b,1\nb,c,2",
        "a\tb\t1\nc\td\nb\tc\t2\n",
        'a,b,1\n"a,c,3\nb,c,2\n"c",d,4\n',
    ],
)
def test_a_skipped_line_is_reported(file, content):
    with pytest.warns(UserWarning, match="skipped 1 line.* line 2"):
        read_questions(file(content))


@pytest.mark.parametrize("first", ["a,c,n/a", "a,c,NaN", "a,c,7.5.1", "a,c,", "a,c,?", "a,c,1,2"])
def test_a_bad_first_pair_is_no_header(file, first):
    with pytest.warns(UserWarning, match="skipped 1 line.* line 1"):
        assert len(read_questions(file(f"{first}\na,b,1\nb,c,2\n")).pairs) == 2


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not a test set"),
        ("the cat sat on a mat\nit is 5 now\nhello\nso long\n", "not a test set"),
        ("a b 1\n" + "x" * 400_000, "longer than the limit of 100,000"),
        ("a b c d\n: late\ne f g h\n", "line 1 is a question"),
        (": only a section\n", "no question"),
        ("a;b;1,234\nc;d;2.5\n", "mix points and commas"),
        ("café b 1\n".encode("latin-1"), "not utf-8 text at byte 3.*save it as UTF-8"),
    ],
)
def test_other_files_are_refused(file, content, message):
    with pytest.raises(ValueError, match=f"set.txt.*{message}"):
        read_questions(file(content))
