import re
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import sync_playwright

from synth_eval_spark import read_json
from synth_eval_spark.report.html import page as report
from tests.support.results import FIXTURE, HOSTILE, widened

pytestmark = pytest.mark.system
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
TEXT_OUTSIDE_ITS_CHART = """[...document.querySelectorAll('svg text')].filter(text => {
    const own = text.getBoundingClientRect(), chart = text.closest('svg').getBoundingClientRect();
    return own.left < chart.left - 8 || own.right > chart.right + 8;
}).map(text => text.textContent)"""


def sheets(page):
    return len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True)))


def with_five_candidates():
    record = read_json(FIXTURE)._record
    for name, like in (("a third", "copy"), ("a fourth", "copy"), ("a fifth", "fresh")):
        record.candidates[name] = record.candidates[like]
        record.run.inputs += [replace(each, name=name) for each in record.run.inputs if each.name == like]
        for rows in (record.scores, record.checks, record.distributions):
            rows += [replace(each, candidate=name) for each in rows if each.candidate == like]
    return record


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
        assert page.evaluate("document.body.scrollHeight") < 1400
        folded = sheets(page)
        for summary in page.locator("summary").all():
            summary.click()
        assert folded == sheets(page) > 5
        assert set(HOSTILE) <= set(page.locator("h3").all_inner_texts())
        assert page.locator("svg").count() == page.locator("svg[role=img][aria-label]").count() >= 9
        assert page.evaluate(TEXT_OUTSIDE_ITS_CHART) == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        page.set_content(report(with_five_candidates()))
        page.add_style_tag(content="details { display: none }")
        assert sheets(page) == 1
