import re

from tests.docs.pages import PAGES, ROOT, anchors, each_page, prose


def links(page):
    """The file and the heading of each link within the project."""
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        name, _, anchor = link.partition("#")
        yield (page.parent / name).resolve() if name else page, anchor


@each_page
def test_each_link_leads_to_a_file_and_a_heading(page):
    broken = [
        f"{target.name}#{anchor}"
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_some_other_page_leads_to_each_page_and_picture():
    reached = {target for page in PAGES for target, _ in links(page) if target != page}
    assert set((ROOT / "docs").glob("[!.]*")) <= reached
