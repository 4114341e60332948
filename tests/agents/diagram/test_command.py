import pytest


def test_json_has_the_documented_keys(cli, shop):
    result = cli("diagram", "classes", "--scope", "Novel", "--kb", shop.directory, "--json").json
    assert result["mermaid"].startswith("classDiagram")
    assert [(node["id"], node["label"]) for node in result["nodes"]] == [
        ("n1", "Item"),
        ("n2", "Book"),
        ("n3", "Novel"),
    ]
    assert result["edges"][0].items() >= {"from": "n2", "to": "n1"}.items()
    assert result["edges"][0]["evidence"] == {"path": "shop/models.py", "line": 12}
    assert result["omitted"] == []


@pytest.mark.parametrize(("name", "start"), [("d.mmd", b"sequence"), ("d.svg", b"<svg"), ("d.PNG", b"\x89PNG")])
def test_the_ending_picks_the_format(cli, shop, tmp_path, name, start):
    file = tmp_path / "new" / name
    assert cli("diagram", "sequence", "--scope", "checkout", "--kb", shop.directory, "-o", file).status == 0
    assert file.read_bytes().startswith(start)


def test_another_ending_is_refused(cli, shop, tmp_path):
    result = cli("diagram", "--kb", shop.directory, "-o", tmp_path / "d.py")
    assert (result.status, result.stderr.count("\n")) == (2, 1)
    assert not (tmp_path / "d.py").exists()


def test_a_scope_with_nothing_to_draw_still_gives_a_picture(cli, shop, tmp_path):
    result = cli("diagram", "classes", "--scope", "money.py", "--kb", shop.directory, "-o", tmp_path / "d.png")
    assert result.status == 0
    assert "none to draw" in result.stderr
