"""Every script in demo/ runs from an empty folder and prints what it promises."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = sorted((Path(__file__).parents[1] / "demo").glob("*.py"))
EXPECTED = {
    "quickstart.py": [
        "19560 pairs",
        "cat is most like dog (cosine 0.95)",
        "king is most like queen",
        "apples is most like pears",
    ],
}


def test_every_example_has_its_expected_output():
    assert [script.name for script in EXAMPLES] == sorted(EXPECTED)


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda script: script.name)
def test_example(script, tmp_path):
    command = [sys.executable, "-X", "utf8", "-W", "error", script]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    for text in EXPECTED[script.name]:
        assert text in done.stdout
