"""How fast daily updates follow items that change, with and without forget.

    python benchmarks/drift.py

Items are planted in groups of 50, and a session draws 8 items from one group, but for a few
strays. After 30 days, one item in 20 changes its group, and each further day is one update. The
figures are the shares of an item's ten neighbours that are in its present group.
"""

import argparse

import numpy as np

import w2v

GROUP, LENGTH, HISTORY, DAYS = 50, 8, 30, 8


def log_of(group_of: np.ndarray, n_sessions: int, noise: float, rng: np.random.Generator):
    members, sizes = np.argsort(group_of), np.bincount(group_of)
    groups = rng.integers(len(sizes), size=n_sessions).repeat(LENGTH)
    items = members[(np.cumsum(sizes) - sizes)[groups] + rng.integers(sizes[groups])]
    items = np.where(
        rng.random(len(items)) < noise, rng.integers(len(members), size=len(items)), items
    )
    times = np.arange(len(items))
    log = {"session": times // LENGTH, "item": items, "time": times}
    return w2v.sessions(log, by="session", item="item", order="time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--items", type=int, default=5000)
    parser.add_argument("--events", type=int, default=5, help="for each item and day")
    parser.add_argument("--noise", type=float, default=0.15, help="the share of stray events")
    parser.add_argument("--forget", type=float, nargs="+", default=[0, 0.25, 0.5])
    args = parser.parse_args()

    rng, n_groups = np.random.default_rng(0), args.items // GROUP
    daily, group_of = args.items * args.events // LENGTH, np.arange(args.items) // GROUP
    first = w2v.train(log_of(group_of, HISTORY * daily, args.noise, rng), progress=False)
    moved = rng.permutation(args.items) < args.items // 20
    group_of = (group_of + moved * rng.integers(1, n_groups, args.items)) % n_groups
    days = [log_of(group_of, daily, args.noise, rng) for _ in range(DAYS)]
    print("moved / stable, after each day")
    for forget in args.forget:
        model, cells = first, []
        for day in days:
            model = w2v.train(day, start_from=model, forget=forget, progress=False)
            neighbours = model.most_similar_batch(range(args.items), arrays=True).words
            right = (group_of[neighbours] == group_of[:, None]).mean(axis=1)
            cells.append(f"{right[moved].mean():.2f}/{right[~moved].mean():.3f}")
        print(f"forget={forget:<4}", *cells)


if __name__ == "__main__":
    main()
