"""Hit rates of recommend and most_similar on a log of events, with no options.

    python benchmarks/recommending.py ratings.csv --by userId --item movieId --order timestamp

The last event of each group is held out, or without --order a random item of each basket. It is
a hit if that item is among the first ten answers, from which the group's other items are left out.
An item that the model lacks counts as a miss. With --updates, the last quarter of the groups
arrive in so many updates, as daily logs would.
"""

import argparse
import time
from itertools import pairwise

import numpy as np

import w2v
from w2v.data.columns import read_columns

MOST_QUERIES = 5000
LAST_FEW = 5  # items of an ordered history that most_similar adds up


def read_groups(args: argparse.Namespace, rng: np.random.Generator) -> list[list]:
    table = read_columns(args.log, [args.by, args.item], [args.order] if args.order else [])
    groups, items, keys = table.codes[args.by], table.codes[args.item], table.keys[args.item]
    rows = np.lexsort((table.numbers[args.order] if args.order else rng.random(len(items)), groups))
    cut = np.split(items[rows], 1 + np.flatnonzero(np.diff(groups[rows])))
    return [[keys[at] for at in (each if args.order else dict.fromkeys(each))] for each in cut]


def source_of(groups: list[list], order: str | None):
    log = {
        "by": np.repeat(np.arange(len(groups)), [len(group) for group in groups]),
        "item": [item for group in groups for item in group],
    }
    log["order"] = np.arange(len(log["by"]))
    return w2v.sessions(log, by="by", item="item", order="order" if order else None)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("log")
    parser.add_argument("--by", required=True)
    parser.add_argument("--item", required=True)
    parser.add_argument("--order")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--updates", type=int, default=0)
    parser.add_argument("--forget", type=float, default=0, help="in each update")
    args = parser.parse_args()

    rng = np.random.default_rng(0)
    groups = read_groups(args, rng)
    usable = [at for at, group in enumerate(groups) if group[:-1] and group[-1] not in group[:-1]]
    tested = rng.permutation(usable)[:MOST_QUERIES]
    answers = [groups[at].pop() for at in tested]
    histories = [groups[at] for at in tested]
    cuts = np.linspace(len(groups), 0.75 * len(groups), args.updates + 1).astype(int)[::-1]
    first, *days = (source_of(groups[a:b], args.order) for a, b in pairwise([0, *cuts]))
    print(f"{sum(map(len, groups)):,} events in {len(groups):,} groups; {len(tested):,} are tested")

    def hit_rate(rankings: list) -> float:
        return 100 * np.mean([a in dict(r) for a, r in zip(answers, rankings, strict=True)])

    def similar(model: w2v.WordVectors, history: list, n_last: int) -> list:
        known = [item for item in history if item in model][-n_last:]
        return model.most_similar(positive=known, exclude=history) if known else []

    print("seed  popularity  recommend  most_similar: last few  last one  training")
    for seed in range(args.seeds):
        start = time.perf_counter()
        model = w2v.train(first, rand_seed=seed, progress=False)
        for day in days:
            model = w2v.train(day, start_from=model, forget=args.forget, progress=False)
        seconds = time.perf_counter() - start
        rates = (
            hit_rate(model.recommend_batch([[]] * len(tested), exclude=histories)),
            hit_rate(model.recommend_batch(histories)),
            hit_rate([similar(model, each, LAST_FEW if args.order else 0) for each in histories]),
            hit_rate([similar(model, each, 1) for each in histories]),
        )
        print("{:4} {:11.1f} {:10.1f} {:23.1f} {:9.1f} {:7.1f} s".format(seed, *rates, seconds))


if __name__ == "__main__":
    main()
