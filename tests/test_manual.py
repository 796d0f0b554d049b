"""Every link in the README, the changelog and the manual leads somewhere, and the index leads to every page."""

import re

import pytest

from tests.support.processes import ROOT

MANUAL = sorted((ROOT / "docs").glob("*.md"))


def prose(page):
    """The page without its code blocks, in which a comment looks like a heading."""
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """The anchors that GitHub gives to the page's headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each relative link."""
    found = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


@pytest.mark.parametrize(
    "page", [ROOT / "README.md", ROOT / "CHANGELOG.md", *MANUAL], ids=lambda page: page.relative_to(ROOT).as_posix()
)
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert not broken


@pytest.mark.parametrize("index", ["README.md", "docs/README.md"])
def test_the_index_names_every_page(index):
    assert set(MANUAL) - {ROOT / index} <= {file for file, _ in links(ROOT / index)}
