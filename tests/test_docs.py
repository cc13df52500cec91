"""The examples in the README, the docs and the docstrings.

A page's `python` blocks run in order in one namespace, and its `pycon` blocks are checked as
doctests. A block is left out if the line before it is `<!-- not tested: the reason -->`.
"""

import doctest
import importlib
import re

import matplotlib.pyplot as plt
import numpy as np
import pytest
from samples import TESTS

import graftwood as gw

ROOT = TESTS.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
BLOCK = re.compile(r"^(<!-- not tested: [^\n]+ -->\n)?```(python|pycon)\n(.*?)^```$", re.M | re.S)

SOURCES = sorted((ROOT / "python/graftwood").glob("*.py"))


def text(path):
    return path.read_text(encoding="utf-8")


def run_doctest(example):
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
    assert runner.run(example, clear_globs=False).failed == 0


@pytest.mark.parametrize("page", [p for p in PAGES if BLOCK.search(text(p))], ids=lambda p: p.name)
def test_examples_on_a_page(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    source, names = text(page), {"__name__": "__main__"}
    for block in BLOCK.finditer(source):
        left_out, language, code = block.groups()
        line = source.count("\n", 0, block.start(3))
        if language == "pycon" and not left_out:
            example = doctest.DocTestParser().get_doctest(code, names, page.name, str(page), line)
            run_doctest(example)
            names = example.globs
        elif language == "python":
            compiled = compile("\n" * line + code, str(page), "exec")
            if not left_out:
                exec(compiled, names)
    plt.close("all")


@pytest.mark.parametrize("module", [path.stem for path in SOURCES if ">>>" in text(path)])
def test_examples_in_docstrings(module):
    found = doctest.DocTestFinder().find(
        importlib.import_module(f"graftwood.{module}"), extraglobs={"gw": gw, "np": np}
    )
    assert any(example.examples for example in found)
    for example in found:
        run_doctest(example)


def test_the_reference_names_everything_public():
    reference = text(ROOT / "docs/reference.md")
    names = [*gw.__all__, *dir(gw.chameleon([[0], [1]]))]
    assert not [n for n in names if n[0] != "_" and not re.search(rf"[`.]{n}\b", reference)]


@pytest.mark.parametrize("page", sorted({*PAGES, *ROOT.glob("*.md")}), ids=lambda p: p.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text(page)):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]
