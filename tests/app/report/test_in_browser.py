"""Opens reports in headless Chromium. Needs pytest, selenium, chromium and chromium-driver."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

ROOT = Path(__file__).resolve().parents[3]
PROGRAM = Path(os.environ.get("STEMFILL", ROOT / "build/stemfill")).resolve()
ODD_NAME = "<img src=x onerror=alert(1)> \"é' &amp; $(x)"
PATIENCE_SECONDS = 60


def stemfill(folder, *words):
    subprocess.run([PROGRAM, *words, "--quiet"], cwd=folder, check=True, capture_output=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    (folder / "sources").mkdir()
    shutil.copy(ROOT / "assets/demo/guitar.flac", folder / "sources" / f"{ODD_NAME}.flac")
    shutil.copy(ROOT / "assets/demo/piano.flac", folder / "sources")
    stemfill(folder, "mask", "sources", "-o", "cut")
    stemfill(folder, "mask", "sources", "-o", "soft", "--soft")
    stemfill(
        folder, "score", "sources", "soft/stems", "--baseline", "cut/stems", "--report", "a b.html"
    )
    return folder


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.add_argument("--headless")
    options.add_argument("--window-size=1100,1400")
    options.add_argument("--disable-background-networking")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.ChromeService(shutil.which("chromedriver") or "chromedriver")
    with webdriver.Chrome(options, service) as driver:
        yield driver


@pytest.fixture
def page(browser, folder):
    browser.get((folder / "a b.html").as_uri())
    yield browser
    # A script error, or an attempt to load anything, would be here.
    assert browser.get_log("browser") == []


def find(page, selector):
    return page.find_elements(By.CSS_SELECTOR, selector)


def wait_for(page, condition):
    WebDriverWait(page, PATIENCE_SECONDS).until(
        lambda _: page.execute_script(f"return {condition}")
    )


def test_names_stay_text(page):
    assert find(page, "section h2")[0].text == ODD_NAME
    assert find(page, "td")[0].text == ODD_NAME
    assert find(page, "img") == []


def test_the_command_makes_the_same_page(page, folder):
    words = shlex.split(find(page, "#command")[0].text)
    first = (folder / "a b.html").read_bytes()
    (folder / "a b.html").unlink()
    subprocess.run([PROGRAM, *words[1:]], cwd=folder, check=True, capture_output=True)
    assert (folder / "a b.html").read_bytes() == first


def test_pictures_decode_and_holes_can_be_hidden(page):
    widths = page.execute_script("""
        const parts = [...document.querySelectorAll(".spectrogram, .holes")];
        return Promise.all(parts.map(async (part) =>
            (await createImageBitmap(await (await fetch(part.href.baseVal)).blob())).width))""")
    assert widths == [900] * 12
    assert find(page, ".holes")[0].is_displayed()
    find(page, ".show-holes")[0].click()
    assert not find(page, ".holes")[0].is_displayed()


def test_switching_versions_keeps_the_place(page):
    find(page, ".panel")[0].click()  # in the middle of the reference
    wait_for(page, "players[0].voices.length === 5")
    assert page.execute_script("return players[0].offset") == pytest.approx(4, abs=0.05)
    assert page.execute_script("return players[0].buffers[1].duration") == pytest.approx(
        8, abs=0.01
    )
    started = page.execute_script("return players[0].since")
    gains = "players[0].voices.map((voice) => Math.round(100 * voice.fader.gain.value)).join()"
    wait_for(page, f"{gains} === '100,0,0,0,0'")

    find(page, ".version")[1].click()
    wait_for(page, f"{gains} === '0,100,0,0,0'")
    find(page, "body")[0].send_keys("3")
    wait_for(page, f"{gains} === '0,0,100,0,0'")
    assert page.execute_script("return players[0].since") == started
    assert page.execute_script("return players[0].position") != pytest.approx(4, abs=0.001)

    find(page, ".play")[1].click()
    wait_for(page, "players[1].voices.length === 5 && players[0].voices.length === 0")


def test_the_change_plays_as_the_estimate_less_the_baseline(page):
    assert [button.text for button in find(page, ".version")[3:5]] == ["Added or removed", "Error"]
    find(page, ".panel")[3].click()
    wait_for(page, "players[0].voices.length === 5")
    change, misfit = page.execute_script("""
        const [, before, after, change] = players[0].buffers.map((one) => one.getChannelData(0));
        const peak = (values) => values.reduce((top, one) => Math.max(top, Math.abs(one)), 0);
        return [peak(change), peak(change.map((one, n) => after[n] - before[n] - one))]""")
    assert change > 0.01
    assert misfit < 2e-4
