"""Every link of the manual leads to a file, and to a heading of it."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [
    *ROOT.glob("docs/*.md"),
    *(ROOT / folder / "README.md" for folder in ("", "config", "kernels", "shaders")),
]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings}


def test_no_link_is_dead():
    links = [
        (page, page.parent / name if name else page, anchor)
        for page in PAGES
        for name, anchor in re.findall(r"\]\((?!https?:)([^)# ]*)#?([^) ]*)\)", page.read_text())
    ]
    assert len(links) > 50
    dead = [
        (page.name, to.name, at)
        for page, to, at in links
        if not to.exists() or (at and at not in anchors(to))
    ]
    assert dead == []
