"""Documents a project in a new folder, and scores the result: files covered, citations valid, tokens spent.

python -m codeken.evals.documentation PROJECT                  # with the model that the environment names, or none
python -m codeken.evals.documentation 2000 --window 8000       # a made-up project of 2,000 files, a scripted model
"""

import argparse
import json
import time
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast

from ...agents.citations import check_citations
from ...agents.docs.folder import DocsFolder
from ...agents.docs.graph import DocsInput, DocsOutput, docs_agent
from ...agents.model import Gateway
from ...agents.model.choice import keep_traces_local, open_gateway
from ...agents.model.request import Request
from ...kb import KnowledgeBase
from ...kb.records import Span
from ...prompts import render
from ..messages_server import MessagesServer
from .links import follow_links
from .scripted import made_up_project, stand_in


def score(
    kb: KnowledgeBase, gateway: Gateway | None, sent: list[Request], folder: Path, jobs: int
) -> dict[str, object]:
    """`sent` is the list to which the gateway adds its requests."""
    agent = docs_agent(kb, gateway, jobs=jobs)
    started, cpu_started = time.perf_counter(), time.process_time()
    result = cast("DocsOutput", agent.invoke(DocsInput(output=folder, html=True)))  # pyright: ignore[reportUnknownMemberType]
    seconds, cpu_seconds = time.perf_counter() - started, time.process_time() - cpu_started

    snapshot, report = kb.snapshot(), follow_links(folder)
    assert snapshot.root is not None
    whole = [Span(path, 1, file.lines) for path, file in snapshot.files.items()]
    texts = [prose.text for prose in DocsFolder(folder).manifest.prose.values()]
    cited = [citation for text in texts for citation in check_citations(text, snapshot, whole).citations]
    return {
        "pages": len(result["pages"]),
        "pages_failed": sum(page.status == "failed" for page in result["pages"]),
        "pages_with_model_text": sum(map(bool, texts)),
        "files": len(snapshot.files),
        "files_covered": sum((snapshot.root / path).resolve() in report.reached for path in snapshot.files),
        "files_cited_by_model": len({citation.path for citation in cited}),
        "links": report.followed,
        "dead_links": report.dead[:20],
        "model_citations": len(cited),
        "model_citations_valid": sum(citation.verified for citation in cited),
        "texts_repaired": sum(request.system == render("summary/repair") for request in sent),
        "claims_removed": [problem.reason for problem in result["problems"] if problem.reason.startswith("removed")],
        "largest_request": max((request.tokens for request in sent), default=0),
        "usage": asdict(result["usage"]),
        "seconds": round(seconds, 1),
        "cpu_seconds": round(cpu_seconds, 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("project", help="a folder, or a number of files to make up")
    parser.add_argument("--kb", type=Path, help="keep the knowledge base here")
    parser.add_argument("-o", "--output", type=Path, help="keep the pages here")
    parser.add_argument("--window", type=int, help="use a scripted model that refuses prompts over this many tokens")
    parser.add_argument("--model")
    parser.add_argument("--base-url")
    parser.add_argument("--max-prompt-tokens", type=int)
    parser.add_argument("--no-model", action="store_true")
    parser.add_argument("--jobs", type=int, default=4)
    options = parser.parse_args()
    keep_traces_local()

    with ExitStack() as stack:
        scratch = Path(stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)))
        root = Path(options.project)
        if options.project.isdigit():
            root = scratch / "project"
            for path, text in made_up_project(int(options.project)).items():
                (root / path).parent.mkdir(parents=True, exist_ok=True)
                (root / path).write_text(text, "utf-8")
        kb = KnowledgeBase(options.kb or scratch / "kb")
        kb.index(root, vectors=False)

        sent: list[Request] = []
        if options.window:
            server = stack.enter_context(MessagesServer(stand_in(options.window)))
            gateway = Gateway(server.model(), options.max_prompt_tokens or options.window, sent.append)
        elif options.no_model:
            gateway = None
        else:
            gateway = open_gateway(None, options.model, options.base_url, options.max_prompt_tokens, sent.append)
        print(json.dumps(score(kb, gateway, sent, options.output or scratch / "docs", options.jobs), indent=1))


if __name__ == "__main__":
    main()
