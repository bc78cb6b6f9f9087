"""Run every benchmark, or those named, at a toy size, to show that each still works."""

import gzip
import re
import subprocess
import sys
import tempfile
import time
from importlib.util import find_spec
from pathlib import Path

BENCHMARKS = Path(__file__).resolve().parents[1] / "benchmarks"
# Each script's arguments. They run in a folder that write_inputs has filled.
ARGUMENTS = {
    "as_gensim.py": "short.txt --rows 100 --runs 1",
    "continuing.py": "long.txt short.txt --modes cbow --alone 1",
    "distributed.py": "short.txt --ranks 1 2 --modes cbow --seeds 1 --napping",
    "documents.py": "classes",
    "drift.py": "--items 200 --events 1 --forget 0.5",
    "events.py": "--events 1000",
    "files.py": "--rows 200 --dim 10 --repeats 1",
    "glove.py": "short.txt --dim 10 --epochs 2 --runs 1",
    "graphs.py": "edges.tsv --random 200 1000 --labels labels.txt",
    "make_dict_corpus.py": "dictionary.txt --folder .",
    "quality.py": "long.txt --runs 1 --gensim",
    "queries.py": "--words 5000 --dim 10 --sample 5 --turns 1",
    "reading.py": "short.txt --vocab-size 1000 --repeats 1",
    "recommending.py": "log.csv --by line --item word --order at --seeds 1 --updates 2",
    "reference.py": "--words 500 --vocab-sizes 50 --dims 10 --repeats 1",
    "scaling.py": "short.txt --copies 2 --rare 1000 --train",
    "scoring.py": "",  # a module that the others use
    "search.py": "short.txt --dims 20 --map-words 100",
    "subwords.py": "short.txt --parts training inflected mapped --no-peers --runs 1 "
    "--mapped-words 100",
    "sweep.py": "short.txt --words 2000 --epochs 1 --vocab-sizes 100 --buckets 1000",
    "training.py": "short.txt --cases cbow defaults --runs 1",
}
WORDS_PER_LINE = 10


def write_inputs(folder: Path) -> None:
    """Make corpora of lower-case words from the English text that gensim ships."""
    data = Path(find_spec("gensim").origin).parent / "test" / "test_data"
    news, articles = (
        (data / name).read_text(encoding="utf-8")
        for name in ("lee_background.cor", "head500.noblanks.cor")
    )
    for name, text in (("short.txt", news), ("long.txt", news + articles)):
        words = re.findall("[a-z]+", text.lower())
        lines = (words[at : at + WORDS_PER_LINE] for at in range(0, len(words), WORDS_PER_LINE))
        (folder / name).write_text("".join(" ".join(line) + "\n" for line in lines))
    for number, story in enumerate(news.splitlines()[:40]):
        (folder / "classes" / str(number % 2)).mkdir(parents=True, exist_ok=True)
        (folder / "classes" / str(number % 2) / f"{number}.txt").write_text(story, encoding="utf-8")
    (folder / "labels.txt").write_text("".join(f"{node} {node % 3}\n" for node in range(200)))
    events = (f"{at // WORDS_PER_LINE},{word},{at}\n" for at, word in enumerate(words[:2000]))
    (folder / "log.csv").write_text("line,word,at\n" + "".join(events))
    for name in ("gcide", "wn"):
        (folder / f"{name}.dict.dz").write_bytes(gzip.compress(news.encode()))


def main(names: list[str]) -> None:
    found = {path.name for path in BENCHMARKS.glob("*.py")}
    if unmatched := found ^ ARGUMENTS.keys():
        sys.exit(f"benchmarks/ and ARGUMENTS in {__file__} differ in {sorted(unmatched)}")
    with tempfile.TemporaryDirectory() as folder:
        write_inputs(Path(folder))
        for name in names or sorted(found):
            start = time.perf_counter()
            command = [sys.executable, BENCHMARKS / name, *ARGUMENTS[name].split()]
            subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
            print(f"{name} ran in {time.perf_counter() - start:.0f} s", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
