"""Write a real English corpus from Debian's dict-gcide and dict-wn packages.

Usage: apt-get install dict-gcide dict-wn && python benchmarks/make_dict_corpus.py OUT.txt
The output is lower-case words, one paragraph a line, in a fixed shuffled order.
"""

import argparse
import gzip
import random
import re

MARKUP = re.compile(r"\\[^\\]*\\|\[[^\]]*\]|^\s+(?:n|v|adj|adv)? ?\d+:", re.M)
WORD = re.compile(r"[a-z]+")
ENTRY_BREAKS = {"gcide": r"\n\s*\n", "wn": r"\n(?=\S)"}


def paragraphs(folder: str, name: str) -> list[str]:
    with gzip.open(f"{folder}/{name}.dict.dz", "rt", encoding="latin-1") as file:
        entries = re.split(ENTRY_BREAKS[name], file.read())
    lines = (WORD.findall(MARKUP.sub(" ", entry).lower()) for entry in entries)
    return [" ".join(words) for words in lines if len(words) > 1]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output")
    parser.add_argument("--folder", default="/usr/share/dictd", help="of the .dict.dz files")
    args = parser.parse_args()
    corpus = [line for name in ENTRY_BREAKS for line in paragraphs(args.folder, name)]
    random.Random(0).shuffle(corpus)
    with open(args.output, "w", encoding="ascii") as out:
        out.write("\n".join(corpus) + "\n")
