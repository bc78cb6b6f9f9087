"""The HTML map in a real browser, driven by mouse and keyboard."""

import math
import shutil

import numpy as np
import pytest

import w2v

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
if not CHROMIUM:
    pytest.skip("no Chromium is on PATH", allow_module_level=True)
playwright = pytest.importorskip("playwright.sync_api")

# The page is a file, so the browser is kept off the network.
FLAGS = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND"]
MARKUP = ["<img src=x onerror=alert(1)>", "</script><i>a&amp;b", "<!--<script>"]
MATRIX = np.random.default_rng(0).standard_normal((300, 8))
MATRIX[1:3] = MATRIX[0] + MATRIX[1:3] / 10  # so that each card of these lists the other two
VECTORS = w2v.WordVectors([*MARKUP, *(f"Word{i}" for i in range(297))], MATRIX)

# A canvas cannot be asked for its text, so this notes where each label of the last frame begins.
NOTE_LABELS = """
const pen = CanvasRenderingContext2D.prototype, {scale, fillText} = pen;
pen.scale = function (...factors) { window.drawn = {}; scale.apply(this, factors) };
pen.fillText = function (text, x, y) { drawn[text] = [x, y]; fillText.call(this, text, x, y) };
"""


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture
def page(browser, tmp_path):
    """The open map, which must raise no error, run no word as a script and fetch nothing."""
    VECTORS.plot(path := tmp_path / "map.html", top=len(VECTORS), projection="pca")
    page, events = browser.new_page(viewport={"width": 800, "height": 600}), []
    page.add_init_script(NOTE_LABELS)
    for kind in ("pageerror", "console", "request"):
        page.on(kind, lambda event: events.append(getattr(event, "url", event)))
    page.goto(path.as_uri())
    yield page
    page.close()
    assert events == [path.as_uri()]


def labels(page):
    """Wait for the next frame, and return the place of each label in it."""
    return page.evaluate("new Promise(done => requestAnimationFrame(() => done(drawn)))")


def card(page):
    if not page.locator("#card").is_visible():
        return None
    return page.locator("#card > b, #card span:first-child").all_text_contents()


def with_neighbours(word):
    return [word, *dict(VECTORS.most_similar(word, 6))]


def test_search_brings_a_word_to_the_middle(page):
    hidden = next(word for word in reversed(VECTORS.words) if word not in labels(page))
    page.get_by_label("Find a word").press_sequentially(hidden.lower())
    assert card(page) == with_neighbours(hidden)
    assert math.dist(labels(page)[hidden], (400, 320)) < 20
    page.keyboard.type("?")
    assert card(page) is None
    assert "not on this map" in page.get_by_role("status").text_content()


def test_pointing_at_a_word_lists_its_neighbours(page):
    word, (x, y) = min(labels(page).items(), key=lambda label: label[1][0])  # it has room around it
    page.mouse.move(x + 20, y)
    assert card(page) == with_neighbours(word)
    cosines = map(float, page.locator("#card span:last-child").all_text_contents())
    assert list(cosines) == pytest.approx([c for _, c in VECTORS.most_similar(word, 6)], abs=0.006)
    page.mouse.move(799, 599)
    assert card(page) is None


def test_zooming_spreads_the_words_and_labels_more_of_them(page):
    whole = labels(page)

    def magnification():
        now = labels(page)
        shared = [word for word in now if word in whole]
        return np.std([now[word][1] for word in shared]) / np.std([whole[w][1] for w in shared])

    page.get_by_label("Zoom in").click()
    assert magnification() == pytest.approx(1.6, rel=0.1)
    assert labels(page).keys() - whole.keys()
    page.get_by_role("button", name="Show all").click()
    assert labels(page) == whole
    page.mouse.move(799, 599)
    page.mouse.wheel(0, -200)
    labels(page)  # the wheel's event arrives with one frame, and shows in the next
    assert magnification() == pytest.approx(1.5, rel=0.1)


def test_words_that_hold_markup_stay_text(page):
    for word in MARKUP:
        page.get_by_label("Find a word").fill(word)
        assert card(page) == with_neighbours(word)
        assert word in labels(page)
    assert page.locator("img, i").count() == 0
    assert page.locator("script").count() == 2
