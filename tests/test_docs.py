import re
from pathlib import Path

import pytest

from gui import manual

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def links(page):
    """Each relative link and image, as its file and its anchor."""
    for target in re.findall(r"]\(([^)]+)\)", page.read_text(encoding="utf-8")):
        if "://" not in target:
            name, _, anchor = target.partition("#")
            yield (page.parent / name if name else page), anchor


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_images_resolve(page):
    for file, anchor in links(page):
        assert file.is_file()
        if anchor:
            headings = re.findall(r"^#+ (.+)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in map(manual._anchor, headings)


def test_every_page_and_image_is_linked():
    linked = {file for page in PAGES for file, _ in links(page)}
    assert {*ROOT.glob("docs/*.md"), *ROOT.glob("docs/images/*")} <= linked


@pytest.mark.parametrize("page", sorted(ROOT.glob("docs/*.md")), ids=lambda page: page.name)
def test_help_shows_every_paragraph(page, show, workspace, monkeypatch):
    monkeypatch.setattr(manual, "FIRST_PAGE", page)
    shown = show(manual.Manual(None, workspace.jobs))
    layout = shown.text.document().documentLayout()
    heights = [layout.blockBoundingRect(block).height() for block in shown._blocks() if block.text()]
    assert min(heights) > 0
