"""What the pages say with no model."""

import re

import pytest

from codeken.agents.docs.html import to_html
from codeken.evals.documentation.links import follow_links
from tests.agents.docs.shop import SHOP, document, page_of

HOSTILE = "<img src=x onerror=alert(1)> [click](javascript:alert(1)) ![i](https://example.invalid/i) a|b *c* &amp; $x$"


@pytest.fixture(scope="module")
def shop(make_kb, tmp_path_factory):
    kb, folder = make_kb(SHOP), tmp_path_factory.mktemp("docs")
    return kb, folder, document(kb, folder, html=True)[0]


def section(page, title):
    return page.read_text().split(f"\n## {title}\n")[1].split("\n## ")[0]


def test_every_file_is_on_one_page_and_every_link_resolves(shop):
    kb, folder, result = shop
    report = follow_links(folder)
    assert sorted(path for page in result["pages"] for path in page.files) == sorted(kb.snapshot().files)
    assert report.followed > 100 and report.dead == []
    assert {(kb.snapshot().root / path).resolve() for path in kb.snapshot().files} <= report.reached


def test_the_overview_orients_a_newcomer(shop):
    overview = shop[1] / "README.md"
    assert "A shop that sells tea by post." in overview.read_text()
    assert "-->" in section(overview, "Architecture")
    assert "shop/web/views.py:14" in section(overview, "Entry points")
    assert 'shop = "shop.web.views:checkout"' in section(overview, "Entry points")
    libraries, standard = section(overview, "External dependencies").split("standard library")
    assert "`yaml`" in libraries and "`json`" in standard
    order = section(overview, "Reading order")
    assert order.index("views.py") < order.index("prices.py")
    assert "| Python | 5 |" in section(overview, "Languages and size")


def test_a_component_page_has_signatures_neighbours_and_flows(shop):
    _, folder, result = shop
    orders, web = (folder / page_of(result, path) for path in ("shop/orders/model.py", "shop/web/views.py"))
    assert re.search(r"place\(self, when\).*model.py#L9-L11\) \| Make it binding", section(orders, "Main types"))
    assert "disk.py" in section(orders, "What it uses")
    assert "shop/web/views.py:4" in section(orders, "What uses it")
    assert re.findall(r"\| \[(\d+)\]\S+ \| \[`(\w+)`", section(web, "Main flows")) == [
        ("9", "Order"),
        ("10", "net"),
        ("11", "tax"),
    ]


def test_the_risks_name_their_evidence(shop):
    risks = shop[1] / "risks.md"
    assert "shop/orders/model.py:3" in section(risks, "Cycles") and "shop/storage/disk.py:8" in section(risks, "Cycles")
    assert "importlib.import_module(name)" in section(risks, "Dynamic loading")
    assert "broken.py" in section(risks, "Files that did not parse fully")
    assert "logo.png" in section(risks, "Skipped files")


def test_the_site_needs_no_network_and_can_find_a_method(shop):
    folder = shop[1]
    assert not re.search(r'(?:src|href)="(?:https?:)?//', "".join(page.read_text() for page in folder.rglob("*.html")))
    assert '"source/shop/orders/model.py.html#L9"' in (folder / "assets/search-index.js").read_text()
    assert (
        '<li id="L9">    <b>def</b> place(self, when):</li>'
        in (folder / "source/shop/orders/model.py.html").read_text()
    )


def test_text_from_the_code_stays_text(make_kb, tmp_path):
    code = f'"""Odd {HOSTILE}"""\n\n\ndef either(a: int | None = "`", b="</script><h1>"):\n    """{HOSTILE}"""\n'
    copy = "def total(rows):\n" + "".join(f"    rows = [row * {n} for row in rows if row > {n}]\n" for n in range(9))
    kb = make_kb({"a b/[x] (1)#%.py": code, "con.py": copy, "C++ & é.py": copy, "c & é.py": "", "empty.txt": ""})
    result, _ = document(kb, tmp_path, html=True)
    page = to_html((tmp_path / page_of(result, "a b/[x] (1)#%.py")).read_text())
    assert "&lt;img src=x onerror=alert(1)&gt;" in page and "a|b *c* &amp;amp; $x$" in page
    assert "either(a: int | None = &quot;`&quot;, b=&quot;&lt;/script&gt;&lt;h1&gt;&quot;)" in page
    for file in tmp_path.rglob("*.html"):
        assert not re.search(r'<img|</script><h1>|href="(?:javascript|https)', file.read_text())
    assert follow_links(tmp_path).dead == []
    assert "con.py:1-10" in section(tmp_path / "risks.md", "Clones")
    assert document(kb, tmp_path, mode="check")[0]["problems"] == []


def test_an_applications_pages_say_only_what_holds(make_kb, tmp_path):
    files = {
        "mvnw": "#!/bin/sh\nfind_home() { :; }\ntrim() { :; }\n",
        "shop/OrderMapper.java": "package shop;\nimport javax.servlet.Filter;\ninterface OrderMapper {}\n",
        "mappers/OrderMapper.xml": '<mapper namespace="shop.OrderMapper"/>\n',
        "list.cgi": "#!/usr/bin/perl\n#######\n# Script Setup\n#######\n\nuse strict;\n",
        "purge.pl": "use strict;\n\n=head1 NAME\n\npurge.pl\n\n=cut\n",
        "jobs/LOAD.jcl": "//LOAD JOB 'LOAD USERS'\n//* DELETE\n//*\n//A EXEC PGM=X\n//* COPY\n//*\n//B EXEC PGM=Y\n",
        "maps/MENU.bms": "* Main menu\nMENU DFHMSD\nMENU1 DFHMDI\n",
        "cbl/SHOW.cbl": "       PROGRAM-ID. SHOW.\n       DATA DIVISION.\n       COPY MENU.\n",
    }
    kb = make_kb(files)
    document(kb, tmp_path)
    overview, entries = ((tmp_path / page).read_text() for page in ("README.md", "entries.md"))
    edges = {(edge.source, edge.target) for edge in kb.snapshot().dependencies().edges}
    assert edges == {("mappers/OrderMapper.xml", "shop/OrderMapper.java"), ("cbl/SHOW.cbl", "maps/MENU.bms")}
    assert "Main menu" in overview and "LOAD USERS" in entries
    assert not any(words in overview for words in ("find_home", "standard library: `javax"))
    assert [line.count("](") for line in overview.splitlines() if "or dead: [`cbl/SHOW.cbl`]" in line] == [1]
    assert not any(words in entries for words in ("Script Setup", "| purge.pl |", "DELETE"))
