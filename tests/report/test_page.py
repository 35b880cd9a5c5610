"""The report's page, in Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

MARKUP = "No, never write <img src=x onerror=alert(1)> in the </p> templates."
BRIGHTNESS = "getComputedStyle(document.body).{}.match(/\\d+/g).slice(0, 3).reduce((sum, one) => sum + +one, 0) / 3"


@pytest.fixture
def page():
    if not (program := shutil.which("chromium")):
        pytest.skip("Install chromium.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program).new_page(viewport={"width": 360, "height": 700})


def test_the_page_is_whole_by_itself_on_a_phone_and_by_keyboard(cli, history, home, page):
    history.correct(MARKUP, folder=history.project("<b>" + "long" * 30))
    cli("report", "--html", "report.html")
    address, fetched = (home / "report.html").as_uri(), []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(address)

    assert fetched == [address]
    assert "<img src=x onerror=alert(1)>" in page.locator("ol").inner_text()
    assert page.locator("img, script, td b, th b").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator(".chart > div > i").last.bounding_box()["height"] > 100
    for scheme, light, dark in (("light", "backgroundColor", "color"), ("dark", "color", "backgroundColor")):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(BRIGHTNESS.format(light)) > 200 > 50 > page.evaluate(BRIGHTNESS.format(dark))

    for key in [*["Tab"] * 6, "Enter", "Tab"]:
        page.keyboard.press(key)
    assert page.evaluate("document.activeElement.ariaLabel") == "Week of table"
