import json
import re
import sys
from contextlib import suppress
from itertools import combinations
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg

import w2v
from w2v.data.rules import TextRules
from w2v.vectors.plots import projection

ODD = ["</script><b>", "$x^$", "<!--", "a&amp;b", "{{map}}", "el paso", 2**70]


def random_vectors(words):
    return w2v.WordVectors(words, np.random.default_rng(0).standard_normal((len(words), 8)))


def labels(figure):
    return [text for text in figure.axes[0].texts if text.get_text()][:-1]  # last: the caption


def page_data(path):
    return json.loads(re.search(r'application/json">(.*?)</script', path.read_text("utf-8"))[1])


@pytest.mark.parametrize("identical", [False, True])
def test_labels_stay_in_the_picture_and_off_each_other(identical):
    vectors = random_vectors([f"{'long' * (row % 4)}{row}" for row in range(40)])
    if identical:
        vectors = w2v.WordVectors(vectors.words, np.ones((40, 1)))
    figure = vectors.plot(None, ["0"], top=40)
    renderer = FigureCanvasAgg(figure).get_renderer()
    boxes = [text.get_window_extent(renderer) for text in labels(figure)]
    assert len(boxes) == 40
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_a_map_shows_words_neighbours_and_analogies(vectors, tmp_path):
    figure = vectors.plot(
        tmp_path / "map.PNG", ["w9"], neighbours=2, analogies=[("w1", "w2", "w3")]
    )
    answer = vectors.analogy("w1", "w2", "w3")[0][0]
    expected = ["w1", "w2", "w3", answer, "w9", *dict(vectors.most_similar("w9", 2))]
    assert [text.get_text() for text in labels(figure)] == expected
    points = figure.axes[0].collections[-1].get_offsets().tolist()
    arrows = [[*text.xyann, *text.xy] for text in figure.axes[0].texts if not text.get_text()]
    assert arrows == [points[0] + points[1], points[2] + points[3]]
    assert (tmp_path / "map.PNG").read_bytes().startswith(b"\x89PNG")


def test_words_stay_text(tmp_path):
    vectors, expected = random_vectors([*ODD, "a\n\0"]), [*map(str, ODD), r"a\n\x00"]
    with matplotlib.rc_context({"text.usetex": True}):
        vectors.plot(tmp_path / "map.svg")
        assert matplotlib.rcParams["text.usetex"]
    texts = ElementTree.parse(tmp_path / "map.svg").findall(".//{*}text")
    assert [text.text for text in texts][:-1] == expected
    assert vectors.plot(tmp_path / "map.html") is None
    assert page_data(tmp_path / "map.html")["words"] == expected
    assert not re.search(
        r"<b>|<!--|https?:|\bsrc=|href=", (tmp_path / "map.html").read_text("utf-8")
    )


def test_the_same_map_gives_the_same_file(vectors, tmp_path):
    for name in "ab":
        vectors.plot(tmp_path / f"{name}.svg", top=16)
    assert (tmp_path / "a.svg").read_bytes() == (tmp_path / "b.svg").read_bytes()


def test_the_page_lists_true_neighbours_and_needs_no_matplotlib(vectors, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    vectors.plot(tmp_path / "map.html", top=50)
    data = page_data(tmp_path / "map.html")
    listed = [data["words"][at] for at in data["nearest"][3]]
    assert listed == list(dict(vectors.most_similar("w3", 6, within=50)))
    with pytest.raises(ImportError, match="pip install matplotlib"):
        vectors.plot(tmp_path / "map.png")


@pytest.mark.parametrize("size", [1, 2, 5])
def test_tiny_maps(size, tmp_path):
    random_vectors(range(size)).plot(tmp_path / "map.html", [0], projection="tsne")
    assert np.isfinite(page_data(tmp_path / "map.html")["points"]).sum() == 2 * size


def test_chinese_uses_an_installed_font():
    def has_chinese(path):
        with suppress(RuntimeError):
            return font_manager.get_font(path).get_char_index(ord("猫"))

    if not any(map(has_chinese, font_manager.findSystemFonts())):
        pytest.skip("no installed font has Chinese")
    figure = random_vectors(["猫", "cat"]).plot(None)
    FigureCanvasAgg(figure).draw()  # warns of any glyph that its fonts lack


def test_a_missing_font_is_reported_once(monkeypatch, tmp_path):
    monkeypatch.setattr(font_manager, "findSystemFonts", list)
    with pytest.warns(UserWarning, match="no installed font has '狗猫'") as caught:
        random_vectors(["猫", "狗"]).plot(tmp_path / "map.png")
    assert len(caught) == 1


def test_loss(trained, tmp_path):
    vectors = trained(["a"], TextRules(), history=[3.0, 2.5])
    figure = vectors.plot_loss(tmp_path / "loss.html")
    assert figure.axes[0].lines[0].get_xydata().tolist() == [[1, 3], [2, 2.5]]
    assert "mean loss" in (tmp_path / "loss.html").read_text("utf-8")


@pytest.mark.parametrize(("groups", "size"), [(8, 10), (16, 20)])
def test_tsne_keeps_more_clusters_apart_than_a_plane_holds(groups, size):
    rng = np.random.default_rng(0)
    vectors = np.eye(groups).repeat(size, 0) + 0.1 * rng.standard_normal((groups * size, groups))
    points = projection.tsne(vectors.astype("f4"))
    nearest = np.linalg.norm(points[:, None] - points, axis=2).argsort(axis=1)[:, 1]
    assert (nearest // size == np.arange(len(points)) // size).all()


@pytest.mark.parametrize("n", [4, 16, 150])
def test_forces_equal_their_formulas(kernel, n, monkeypatch):
    monkeypatch.setattr(projection, "SHARE_POINTS", 50)
    rng = np.random.default_rng(n)
    y, others, p = rng.normal(0, 3, (n, 2)), rng.integers(n, size=(n, 3)), rng.random((n, 3))
    offsets = y[:, None] - y
    w = 1 / (1 + (offsets**2).sum(axis=2))
    pushes = (offsets * w[..., None] ** 2).sum(axis=1) / (w.sum() - n)
    assert projection._Repulsion(n).at(y) == pytest.approx(pushes, abs=1e-5 * abs(pushes).max())
    affinities, pulls = np.zeros((n, n)), np.empty((n, 2))
    np.add.at(affinities, (np.arange(n)[:, None], others), p)
    kernel.attract(y, others, p, pulls)
    assert pulls == pytest.approx((offsets * ((affinities + affinities.T) * w)[..., None]).sum(1))


def test_pca_keeps_a_plane_as_it_is():
    angles = np.array([0, 1, 2.5, 4])
    flat = np.column_stack([np.cos(angles), np.sin(angles)])
    basis = np.linalg.qr(np.random.default_rng(0).standard_normal((9, 2)))[0]
    points = projection.pca((flat @ basis.T).astype("f4"))
    distances = [np.linalg.norm(each[:, None] - each, axis=2) for each in (points, flat)]
    assert distances[0] == pytest.approx(distances[1], abs=1e-6)


@pytest.mark.parametrize(
    ("name", "options", "error", "message"),
    [
        ("map.jpg", {}, ValueError, r"\.png, \.svg or \.html"),
        ("no/map.png", {}, OSError, "No such folder"),
        ("map.png", {"words": "w1"}, TypeError, "must be a list"),
        ("map.png", {"words": ["x"]}, KeyError, "'x' is not"),
        ("map.png", {"analogies": ("w1", "w2", "w3")}, ValueError, "tuple of 3 words"),
        ("map.png", {"top": 501}, ValueError, "up to 500"),
        ("map.png", {"top": 0}, ValueError, "no words"),
        ("map.png", {"projection": "umap"}, ValueError, "projection"),
    ],
)
def test_bad_requests_write_nothing(vectors, tmp_path, name, options, error, message):
    with pytest.raises(error, match=message):
        vectors.plot(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_an_old_matplotlib_is_given_hebrew_and_arabic_as_they_are_drawn(monkeypatch):
    monkeypatch.setattr("matplotlib.__version_info__", (3, 10), raising=False)
    vectors = w2v.WordVectors(["שלום", "باب", "ox"], np.eye(3))
    texts = {text.get_text() for text in vectors.plot(None).axes[0].texts}
    assert {"םולש", "\ufe8f\ufe8e\ufe91", "ox"} <= texts
