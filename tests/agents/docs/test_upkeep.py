"""Second runs, people's edits and `--check`, through the command line."""

import json
import shutil

import pytest

from codeken.agents.docs.folder import MANIFEST, sole_writer
from codeken.agents.latest import latest_folder
from tests.agents.docs.shop import SHOP, edit
from tests.support.projects import write_files


@pytest.fixture
def shop(make_kb):
    return make_kb(SHOP)


@pytest.fixture
def folder(shop):
    return shop.snapshot().root / "docs"


@pytest.fixture
def docs(cli, shop, folder):
    return lambda *options: cli("docs", "--kb", shop.directory, "-o", folder, "--json", *options)


def having(run, status):
    return [page["path"] for page in run.json["pages"] if page["status"] == status]


def page_of(run, path):
    return next(page["path"] for page in run.json["pages"] if path in page["files"])


def test_docs_inside_the_project_do_not_document_themselves(docs, shop, folder):
    first, second = docs("--html"), docs()
    assert having(second, "unchanged") == having(first, "written") != []
    assert (folder / "index.html").exists() and latest_folder(shop.directory, "docs") == folder
    assert docs("--check").status == 0
    docs("--no-html")
    assert {path.name for path in folder.iterdir()} == {MANIFEST, "README.md", "risks.md", "components"}


def test_check_sees_a_changed_body_a_missing_page_and_a_dead_citation(docs, shop, folder):
    assert docs("--check").status == 1 and not folder.exists()
    name = page_of(docs(), "shop/billing/prices.py")
    edit(shop, "shop/billing/prices.py", "amount * RATE", "RATE * amount")
    (folder / "risks.md").unlink()
    checked = docs("--check")
    assert checked.status == 1 and having(checked, "failed") == [name, "risks.md"]
    assert having(docs(), "written") == [name, "risks.md"]

    with (folder / "README.md").open("a") as page:
        page.write("\nSee [this](../shop/web/views.py#L2), [that](../shop/web/views.py#L99) and [more](gone.md).\n")
    assert [problem["reason"] for problem in docs("--check").json["problems"]] == [
        "dead citation shop/web/views.py:99-99: the file ends at line 15",
        "dead link gone.md",
    ]


def test_check_passes_in_another_checkout_with_other_line_ends(docs, cli, shop, tmp_path):
    docs()
    clone = shutil.copytree(shop.snapshot().root, tmp_path / "clone")
    for file in [*clone.rglob("*.md"), *clone.rglob("*.py")]:
        file.write_bytes(file.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    cli("index", clone, "--kb", tmp_path / "kb", "--no-vectors")
    checked = cli("docs", "--kb", tmp_path / "kb", "-o", clone / "docs", "--check")
    assert (checked.status, checked.stderr) == (0, "")


def test_what_a_person_wrote_is_kept_until_forced(docs, shop, folder):
    write_files(folder, {"risks.md": "Mine.\n", "notes.md": "Also mine.\n"})
    first = docs()
    assert first.status == 1 and having(first, "failed") == ["risks.md"]
    page = folder / page_of(first, "shop/billing/prices.py")
    page.write_text("Edited.\n")
    edit(shop, "shop/billing/prices.py", "0.2", "0.3")
    assert ["--force" in problem["reason"] for problem in docs().json["problems"]] == [True, True]
    assert (page.read_text(), (folder / "risks.md").read_text()) == ("Edited.\n", "Mine.\n")
    assert docs("--force").status == 0
    assert "`def tax(amount)" in page.read_text() and (folder / "notes.md").read_text() == "Also mine.\n"


def test_the_page_of_a_removed_component_goes_with_it(docs, shop, folder):
    name = page_of(docs("--html"), "shop/billing/prices.py")
    shutil.rmtree(shop.snapshot().root / "shop/billing")
    assert name in [problem["page"] for problem in docs("--check").json["problems"]]
    assert docs().status == 0
    assert not list(folder.rglob("*billing*"))


def test_the_record_cannot_lead_out_of_the_folder(docs, folder, tmp_path):
    docs()
    manifest = json.loads((folder / MANIFEST).read_text())
    outside = shutil.copy(folder / "risks.md", tmp_path / "outside.md")
    manifest["files"][str(outside)] = manifest["files"]["risks.md"]
    bystander = shutil.copy(folder / "risks.md", folder / "notes.txt")
    manifest["files"]["notes.txt"] = manifest["files"]["risks.md"]
    (folder / MANIFEST).write_text(json.dumps(manifest))
    assert docs("--force").status == 0 and outside.exists() and bystander.exists()

    (folder / MANIFEST).write_text("<<<<<<< ours")
    assert docs().status == 2 and docs("--force").status == 0


def test_citations_can_lead_to_a_code_host(docs, folder):
    assert docs("--source-url", "javascript:alert(1)").status == 2
    docs("--source-url", "https://example.invalid/shop/blob/main/")
    assert "(https://example.invalid/shop/blob/main/shop/web/views.py#L14)" in (folder / "README.md").read_text()
    assert docs("--check").status == 0


def test_a_file_is_no_output_folder(docs, folder):
    folder.write_text("")
    refused = docs()
    assert refused.status == 2 and "not a folder" in refused.stderr


def test_a_second_run_is_refused_while_one_writes_to_the_folder(docs, shop, folder):
    with sole_writer(shop.directory, folder / ".." / folder.name):
        refused = docs()
        assert refused.status == 1 and "another run is writing" in refused.json["error"]
        assert not folder.exists() and docs("--plan").status == 0
    assert docs("--source-url", "no address").status == 2
    assert docs().status == 0, "a run that failed lets go of the folder"
