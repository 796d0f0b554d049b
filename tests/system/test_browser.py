import re
import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support.results import HOSTILE, widened

pytestmark = pytest.mark.system
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
TEXT_OUTSIDE_ITS_CHART = """[...document.querySelectorAll('svg text')].filter(text => {
    const own = text.getBoundingClientRect(), chart = text.closest('svg').getBoundingClientRect();
    return own.left < chart.left - 8 || own.right > chart.right + 8;
}).map(text => text.textContent)"""


def test_the_report_in_a_browser(tmp_path):
    widened(12).write_html(tmp_path / "report.html")
    requests, surprises = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()
        page.on("request", lambda request: requests.append(request.url))
        for event in ("dialog", "console", "pageerror"):
            page.on(event, surprises.append)
        page.goto((tmp_path / "report.html").as_uri())
        assert (requests, surprises) == ([page.url], [])
        assert page.locator("#decision .verdict").all_inner_texts() == ["✗ No", "✓ Passed the checks"]
        assert set(HOSTILE) <= set(page.locator("h3").all_inner_texts())
        assert page.locator("svg").count() == page.locator("svg[role=img][aria-label]").count() >= 9
        assert page.evaluate(TEXT_OUTSIDE_ITS_CHART) == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        page.add_style_tag(content="section:not(#decision) { display: none }")
        assert len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True))) == 1
