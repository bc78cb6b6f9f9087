"""A log of events becomes the right sequences, whatever the order of its rows."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import w2v
from w2v.data import events

EVENTS = st.lists(
    st.tuples(st.integers(0, 4), st.sampled_from(["A b", "a b", "8", 7, -1]), st.integers(0, 5)),
    min_size=1,
).map(lambda rows: [*rows, (2, "a b", 3), (2, 7, 1)])
quick = settings(max_examples=40, derandomize=True, deadline=None)


@pytest.fixture(autouse=True, scope="module")
def small_sorts():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(events, "SORTED_AT_ONCE", 3)
        yield


def source(rows, **columns):
    table = dict(zip(("user", "item", "time"), zip(*rows, strict=True), strict=True))
    return w2v.sessions(table, **{"by": "user", "item": "item"} | columns)


def grouped(rows):
    groups = ([item for by, item, _ in rows if by == user] for user in sorted({r[0] for r in rows}))
    return [group for group in groups if len(group) > 1]


@quick
@given(EVENTS)
def test_each_group_is_in_order_of_time_and_then_of_rows(read, rows):
    assert read(source(rows, order="time")) == grouped(sorted(rows, key=lambda row: row[2]))


@quick
@given(EVENTS)
def test_a_basket_has_each_item_once_and_ignores_the_order_of_rows(read, rows):
    baskets = read(source(rows))
    expected = [(set(b), len(set(b))) for b in grouped(rows) if len(set(b)) > 1]
    assert [(set(b), len(b)) for b in baskets] == expected
    assert baskets == read(source(rows[::-1]))


def test_baskets_are_shuffled_evenly(read):
    baskets = np.array(read(source([(by, item, 0) for by in range(2000) for item in range(5)])))
    places = baskets.argsort(axis=1)
    gaps = abs(places[:, :, None] - places[:, None, :]).mean(axis=0)
    assert abs(gaps[~np.eye(5, dtype=bool)] - 2).max() < 0.1


def test_several_columns_make_a_group(read):
    rows = [(1, "a", 0), (2, "b", 0), (1, "c", 1), (1, "d", 0), (2, "e", 0), (1, "f", 1)]
    assert list(map(sorted, read(source(rows, by=["user", "time"])))) == [
        ["a", "d"],
        ["c", "f"],
        ["b", "e"],
    ]


def test_shares_hold_every_group_once(read):
    whole = source([(by, item, item) for by in range(7) for item in (by, 9)], order="time")
    parts = [read(whole.share(index, 3, lambda *_: None)) for index in range(3)]
    assert sorted(group for part in parts for group in part) == read(whole)


@pytest.mark.parametrize("order", ["time", None])
def test_groups_of_one_change_nothing(order):
    rows = [(by, (by + at) % 9, at) for by in range(30) for at in range(3)]
    alone = [(by, by % 20, 0) for by in range(30, 30_000)]
    small = {"embed_dim": 4, "threads": 1}
    plain, padded = (w2v.train(source(r, order=order), **small) for r in (rows, rows + alone))
    assert (padded, padded.config) == (plain, plain.config)
    with pytest.raises(ValueError, match="no two rows have the same 'user'"):
        w2v.train(source(alone, order=order))


def test_only_a_group_far_larger_than_the_rest_is_cut(read):
    rows = [(by, item, item) for by in range(200) for item in range(3)]
    bot = [(-1, item, item) for item in range(5000)]
    with pytest.warns(UserWarning, match="cut to 1,000 events; the largest, user -1, has 5,000"):
        assert read(source(rows + bot, order="time")) == [[*range(4000, 5000)]] + 200 * [[0, 1, 2]]
    assert max(map(len, read(source(rows[:30] + bot)))) == 5000  # too few groups to tell


@pytest.mark.parametrize("as_file", [True, False])
@pytest.mark.parametrize(
    ("old", "new", "keys"),
    [
        (["85123A", "7"], [7, 8], {"85123A", "7", "8"}),
        ([6, 7], ["7", "8", "007", "85123A"], {6, 7, 8, "007", "85123A"}),
        (["85123A", 7], [7, 8], {"85123A", 7, 8}),
        (["85123A", 7, "8"], ["7", "8", "9", "B"], {"85123A", 7, "8", 9, "B"}),
    ],
)
def test_a_later_log_takes_the_types_of_the_models_keys(saved, as_file, old, new, keys):
    table = {"user": [1] * len(new), "item": new}
    if as_file:
        table = saved("user,item\n" + "".join(f"1,{item}\n" for item in new), "log.csv")
    later = w2v.sessions(table, by="user", item="item")
    assert set(w2v.train(later, start_from=w2v.train([old], epochs=1), epochs=1)) == keys


@pytest.mark.parametrize(
    "options", [{"mode": "glove"}, {"mode": "cbow"}, {"objective": "hierarchical-softmax"}]
)
def test_the_users_keywords_outrank_the_defaults(options):
    log = source([(by, item, item) for by in range(9) for item in range(3)], order="time")
    config = w2v.train(log, window_size=2, epochs=1, **options).config
    assert config.items() >= (options | {"window_size": 2, "epochs": 1}).items()


def test_what_has_no_meaning_is_refused(saved):
    log = source([(1, 2, 3)])
    for options in ({"split": "words"}, {"phrases": 1}, {"column": "item"}, {"encoding": "gbk"}):
        with pytest.raises(ValueError, match=r"w2v\.sessions"):
            w2v.train(log, **options)
    with pytest.raises(TypeError, match=r"w2v\.sessions"):
        w2v.train(pytest.importorskip("pandas").DataFrame({"user": [1], "item": [2]}))
    with pytest.raises(TypeError, match="the table must be"):
        w2v.sessions([[1, 2]], by="user", item="item")
    with pytest.raises(TypeError, match="must name columns"):
        source([(1, 2, 3)], by=None)
    with pytest.raises(ValueError, match="time_format needs"):
        source([(1, 2, 3)], order="time", time_format="MM/DD")
    path = saved("user,item\n1,2\n1,3\n", "log.csv")
    with pytest.raises(ValueError, match="would replace"):
        w2v.train(w2v.sessions(path.parent, by="user", item="item"), output=path.parent / "a.w2v")
