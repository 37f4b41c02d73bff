"""The manual's links lead somewhere, and the two READMEs say the same."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("README*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("benchmarks/**/*.md")]
CODE = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)


def prose(page):
    return CODE.sub("", page.read_text("utf-8"))


def links(page):
    return re.findall(r"\]\((?!https?:)([^)]+)\)", re.sub(r"`[^`\n]*`", "", prose(page)))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for link in links(page):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append((page.name, link))
    assert broken == []


def test_the_chinese_readme_mirrors_the_english_one():
    def outline(page):
        text = page.read_text("utf-8")
        starts = re.findall(r"^(?:#+|-|\|) ", prose(page), re.MULTILINE)
        figures = set(re.findall(r"\b\d[\d.]*\d\b", prose(page), re.ASCII))
        return starts, CODE.findall(text), links(page)[1:], figures

    assert outline(ROOT / "README.zh-CN.md") == outline(ROOT / "README.md")
