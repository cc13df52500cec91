"""The report, as its reader uses it, in a browser with no network."""

import csv
import os

import numpy as np
import pytest
from browser import CHROMIUM, DRIVER, start_chromium
from selenium.webdriver import ActionChains
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.wait import WebDriverWait

import graftwood as gw

pytestmark = pytest.mark.skipif(
    not (CHROMIUM and DRIVER) and "GRAFTWOOD_REQUIRE_BROWSER" not in os.environ,
    reason="needs Chromium and its driver: on Debian, apt-get install chromium chromium-driver",
)

HOSTILE = "</script><img src=x onerror=alert(1)><!--"
TRUTH = np.repeat([0, 1, 2], [400, 300, 200])
POINTS = np.random.default_rng(0).normal(np.array([[0, 0], [30, 0], [0, 30]])[TRUTH])
RESULT = gw.chameleon(POINTS, 3)
TEXTS = np.array(["I lost my card", "Wrong exchange rate", f"Refund {HOSTILE}"])[TRUTH]


class Page:
    def __init__(self, browser, downloads, path):
        self.browser, self.downloads, self.path = browser, downloads, path

    def open(self, result, **given):
        result.report(self.path, **given)
        self.browser.get(self.path.as_uri())
        self.until(lambda: self.all(".summary"))

    def until(self, condition):
        return WebDriverWait(self.browser, 30, 0.05).until(lambda _: condition())

    def all(self, selector):
        return self.browser.find_elements("css selector", selector)

    def texts(self, selector):
        return [found.text for found in self.all(selector) if found.is_displayed()]

    def lit_rows(self):
        """The rows that the map draws in colour."""
        script = """
            const { numbers } = JSON.parse(document.getElementById("content").textContent).rows;
            const [faded, ...lit] = document.getElementById("map").data;
            return lit.flatMap((trace) => trace.customdata.map((place) => numbers[place]));"""
        return sorted(self.browser.execute_script(script))

    def width_shown(self):
        script = 'return document.getElementById("map").layout.xaxis.range'
        return np.ptp(self.browser.execute_script(script))

    def download(self, n_clusters):
        file = self.downloads / f"labels-{n_clusters}.csv"
        self.all("#download")[0].click()
        self.until(lambda: file.exists() and file.stat().st_size)
        lines = file.read_text(encoding="utf-8-sig").splitlines()
        file.unlink()
        return list(csv.DictReader(lines))


@pytest.fixture(scope="module")
def chromium(tmp_path_factory):
    downloads = tmp_path_factory.mktemp("downloads")
    with start_chromium(downloads) as browser:
        yield browser, downloads


@pytest.fixture
def page(chromium, tmp_path):
    browser, _ = chromium
    browser.set_window_size(1300, 900)
    yield Page(*chromium, tmp_path / "page.html")
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


def test_a_reader_selects_searches_changes_level_and_downloads(page):
    page.open(RESULT, texts=TEXTS)
    assert "contains rows of the data" in page.texts("footer")[0]
    assert page.texts(".tag")[:2] == RESULT.describe(texts=TEXTS).names[:2]

    page.all(".tag")[1].click()
    assert page.texts("li.selected > .line .name") == ["exchange rate, wrong"]
    assert "Wrong exchange rate" in page.texts(".examples")[0]
    assert page.lit_rows() == np.flatnonzero(TRUTH == 1).tolist()
    page.all("[data-key^=select][data-key$=' 0']:has(.badge:not(:empty))")[0].click()
    assert page.texts(".tag.selected") == [RESULT.describe(texts=TEXTS)[0].name]

    page.all("#search")[0].send_keys("RATE wrong")
    assert page.texts("#status") == ["300 rows found"]
    assert page.lit_rows() == np.flatnonzero(TRUTH == 1).tolist()
    page.all(".summary")[0].click()
    assert page.texts(".examples mark")[:2] == ["Wrong", "rate"]

    page.all("#search")[0].send_keys("\b" * 10)
    finest = page.all("#levels label")[-1]
    finest.click()
    count = int(finest.text)
    assert len(page.all("li.current")) == count > 3
    labels = page.download(count)
    assert [int(line["cluster"]) for line in labels] == RESULT.cut(count).labels.tolist()
    page.all(".fold[aria-expanded=true]")[0].click()
    assert len(page.all("li.current")) < count


def test_the_map_zooms_and_its_dots_select(page):
    page.open(RESULT, texts=TEXTS)
    # The lowest dot is under no name.
    dot = page.browser.execute_script(
        "return [...document.querySelectorAll('.point')]"
        ".sort((a, b) => b.getBoundingClientRect().y - a.getBoundingClientRect().y)[0]"
    )
    ActionChains(page.browser).move_to_element(dot).perform()
    lowest = POINTS[:, 1].argmin()
    assert TEXTS[lowest] in page.until(lambda: page.texts("#tip"))[0]
    ActionChains(page.browser).click().perform()
    page.until(lambda: page.all("li.selected"))
    assert page.lit_rows() == np.flatnonzero(TRUTH[lowest] == TRUTH).tolist()

    for _ in range(3):
        page.all("#zoom-in")[0].click()
    assert len(page.texts(".tag")) == 1
    page.all("#zoom-all")[0].click()
    assert len(page.texts(".tag")) == 3

    # The wheel works over a name too, and the names follow the dots.
    under, other, _ = page.all(".tag")
    width, distance = page.width_shown(), abs(other.rect["x"] - under.rect["x"])
    ActionChains(page.browser).scroll_from_origin(ScrollOrigin(under, 0, 0), 0, -100).perform()
    page.until(lambda: page.width_shown() < width)
    page.until(lambda: abs(other.rect["x"] - under.rect["x"]) > distance)


def test_markup_stays_text(page):
    page.open(RESULT, frame={HOSTILE: TEXTS}, texts=TEXTS, title=HOSTILE)
    page.all("#search")[0].send_keys("<img")
    page.all(".summary")[0].click()
    assert page.texts("h1") == [page.browser.title] == [HOSTILE]
    assert page.texts(".examples p")[0] == f"Refund {HOSTILE}"
    assert page.texts(".traits td")[0] == f"{HOSTILE}: Refund {HOSTILE}"
    page.open(RESULT, frame={HOSTILE: TRUTH})
    assert page.texts(".tag")[0] == f"{HOSTILE} 0"
    assert not page.all("img")


def test_the_download_holds_no_formula(page):
    page.open(RESULT, frame={'=cmd|"x";@a': TRUTH})
    assert page.download(3)[0]["name"] == "'=cmd|\"x\";'@a 0"


def test_a_sampled_page_downloads_every_row_with_its_noise(page):
    rng = np.random.default_rng(0)
    points = np.vstack([rng.normal(np.repeat(POINTS, 40, axis=0)), rng.uniform(-99, 99, (50, 2))])
    result = gw.chameleon(points, 3, noise=True)
    page.open(result, row_numbers=np.arange(len(points))[::-1])
    assert len(page.lit_rows()) < len(points)
    labels = page.download(3)
    assert result.n_noise > 0
    assert [int(line["cluster"]) for line in labels] == result.labels.tolist()
    assert [int(line["row"]) for line in labels] == list(range(len(points)))[::-1]


def test_a_page_with_no_map_fits_a_narrow_window(page):
    page.browser.set_window_size(500, 900)
    page.open(gw.chameleon(gw.knn(POINTS, 15), 3), texts=TEXTS)
    page.all(".summary")[0].click()
    assert page.all(".card")
    assert "There is no map" in page.texts("footer")[0]
    assert page.browser.execute_script("return document.body.scrollWidth <= innerWidth")
