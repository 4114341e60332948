import shutil
import textwrap

from codeken.evals.planted_clones import CHANGES, is_found, plant
from codeken.kb import KnowledgeBase


def test_every_kind_of_planted_copy_is_found(tmp_path):
    (tmp_path / "project").mkdir()
    shutil.copy(textwrap.__file__, tmp_path / "project")
    plants = plant(tmp_path / "project", each=1, seed=0)
    assert [planted.kind for planted in plants] == list(CHANGES)
    assert "self" not in (tmp_path / "project" / plants[1].copy_path).read_text().partition("\n")[0]

    kb = KnowledgeBase(tmp_path / "kb")
    kb.index(tmp_path / "project", vectors=False)
    groups = kb.snapshot().clones()
    assert all(is_found(planted, groups) for planted in plants)
    assert not is_found(plants[0], [])
