from codeken.agents.model import Gateway
from codeken.evals.documentation.__main__ import score
from codeken.evals.documentation.links import follow_links
from codeken.evals.messages_server import MessagesServer
from tests.agents.docs.shop import SHOP, saying
from tests.support.projects import write_files


def test_a_run_is_scored(make_kb, tmp_path):
    sent = []
    with MessagesServer(saying("Prices [shop/ghost.py:1-2].", on="billing")) as server:
        scores = score(make_kb(SHOP), Gateway(server.model(), 8_000, sent.append), sent, tmp_path, jobs=2)
    assert scores["files_covered"] == scores["files"] == 7
    assert scores["model_citations_valid"] == scores["model_citations"] > 0
    assert (scores["texts_repaired"], len(scores["claims_removed"])) == (1, 1)
    assert scores["usage"]["input_tokens"] == sum(request.tokens for request in server.requests)


def test_dead_links_are_found(tmp_path):
    pages = {"a.md": "[a](b.py#L1) [b](b.py#L2) [c](c.md)", "b.py": "x\n", "a.html": '<a href="#top"><a href="b.py">'}
    assert follow_links(write_files(tmp_path, pages)).dead == ["a.html: #top", "a.md: b.py#L2", "a.md: c.md"]
