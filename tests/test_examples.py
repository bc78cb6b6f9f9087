"""Every script in demo/ runs from an empty folder and prints what it promises."""

import gzip
import re
import subprocess
import sys
from pathlib import Path

import pytest

DEMO = Path(__file__).parents[1] / "demo"
# Patterns, in the order printed. The fast engine's last digits depend on the instruction set, so
# of what it trains they hold only the words and the leading digits.
EXPECTED = {
    "quickstart.py": [
        "19560 pairs",
        r"cat is most like dog \(cosine 0.95\)",
        "king is most like queen",
        "apples is most like pears",
    ],
    "walkthrough.py": [
        "1. One-hot vectors",
        "one-hot sat @ table 0.1000 0.3000 table.encode.* 0.1000 0.3000 2. Dot product",
        "cat and dog 0.9450 0.9849 0.9618 0.9976 cat and apple 0.2000 0.9849 0.9708 0.2092",
        "3. The distributional hypothesis",
        "cat and dog share 18 words: .* cat and king share 2 words: a the cat and apples share 0",
        "4. The two tables",
        r"like apples: (pears|plums) 0\.\d\d, (pears|plums)",
        "radius 1, skip-gram: sat -> cat, sat -> on radius 1",
        r"radius 2, CBOW: mean\(the cat on the\) -> sat",
        "6. One step of the full softmax",
        "0.2600 0.0700 0.1600 0.0900",
        "0.2797 0.2313 0.2531 0.2360",
        r"loss = -ln p\[cat\] 1.2741 gradient of h = error @ W_out 0.0445 -0.3794",
        r"W_in\[sat\] 0.0978 0.3190 0.0978 0.3190",
        "the loss it found: 1.2741",
        "7. One step of negative sampling",
        "0.5646 0.5225",
        "0.5716 0.7392 loss = their sum 1.3107",
        r"W_out\[on\] 0.1000 0.5000 0.1000 0.5000 W_out\[mat\] 0.2974 0.1922 0.2974 0.1922",
        "the loss it found: 1.3107",
        r"queen - king: 0\.[5-9]\d king - man \+ woman: queen",
        r"is, a 4.0000 1.3863 1\.[34]\d+ ripe, taste 1.5000 0.4055 0\.[34]",
        r"like cat, by W_in \+ W_out: dog",
        "static, cosine of the two sweets: 1.00",
        r"mixed, cosine of the two sweets: 0\.[0-7]",
        r"a matrix of shape \(3, 16\) king - man \+ woman, from the layer's rows: queen",
    ],
    "text_corpus.py": [
        "223 words of text, 83 distinct",
        "cat: dog,",
        "king: queen,",
        "apples: (pears|plums),",
        "saved and loaded unchanged: True",
    ],
    "shifted_words.py": [r"^\S+ (horse|queen): (\S+ ){8}(horse|queen): "],
    "chinese.py": [
        "/ 去 / 北京 / 出差",
        "北京: (上海 成都|成都 上海)",
        "苹果: (香蕉 葡萄|葡萄 香蕉)",
        "医生: (律师 记者|记者 律师)",
    ],
    "recommendations.py": [
        "with spaghetti: (parmesan, tomato sauce|tomato sauce, parmesan)",
        "gift card: (biscuits, honey|honey, biscuits)",
        r"with torch: \w+ tent, \w+ tent",
        "with green tea: (ice, lemon|lemon, ice)",
        "honey is retired: True",
    ],
}


def check(script, patterns, folder, *arguments):
    command = [sys.executable, "-X", "utf8", "-W", "error", DEMO / script, *arguments]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=folder)
    assert (done.returncode, done.stderr) == (0, "")
    rest = " ".join(done.stdout.split())
    for pattern in patterns:
        found = re.search(pattern, rest)
        assert found, f"{pattern!r} is not in {rest!r}"
        rest = rest[found.end() :]


def test_every_example_has_its_expected_output():
    assert {script.name for script in DEMO.glob("*.py")} == set(EXPECTED)


@pytest.mark.parametrize("script", EXPECTED)
def test_example(script, tmp_path):
    check(script, EXPECTED[script], tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("words", "patterns"),
    [([], ["drink: ", "tea: "]), (["Tea", "cofee"], ["Tea: coffee,", "did you mean 'coffee'"])],
)
def test_a_corpus_of_ones_own(words, patterns, tmp_path):
    lines = ["drink hot tea", "drink hot coffee", "ride a bike", "ride a horse"] * 20
    (tmp_path / "own.txt.gz").write_bytes(gzip.compress("\n".join(lines).encode()))
    check("text_corpus.py", ["240 words of text", *patterns], tmp_path, "own.txt.gz", *words)
