"""One conversion, as the steps that the graph puts in order."""

import logging
import threading
from dataclasses import replace
from typing import TYPE_CHECKING

from ...kb import InputError
from ...kb.records import Progress
from ..latest import record_folder
from ..model import Gateway
from .asker import Asker
from .behaviour.differential import Suite, build_suite, is_comparable
from .behaviour.observations import perl
from .job import Job
from .output import Output
from .plan.plan import make_plan
from .process import scratch
from .repair.compiler import Compiled, compile_and_repair, compile_output, compiler, run_test_command
from .repair.mismatches import Comparison
from .report.evidence import file_result, planned
from .report.report import write_report
from .report.results import CommandResult, Conversion
from .translate.skeleton import settle_skeleton
from .translate.translation import Translation
from .workspace import Workspace

if TYPE_CHECKING:
    from ...kb import KnowledgeBase


log = logging.getLogger(__name__)

KEPT_OUTPUT_CHARACTERS = 4_000


class Run:
    def __init__(
        self, kb: "KnowledgeBase", gateway: Gateway, job: Job, progress: Progress, interrupt: threading.Event
    ) -> None:
        check_output_folder(job, kb)
        snapshot = kb.snapshot()
        plan = make_plan(snapshot, job, gateway.limit)
        self._kb, self._progress = kb, progress
        has_examples = not snapshot.is_target and any(each.is_target and not each.rev for each in kb.snapshots())
        examples = kb.at(target=True, rev=None).snapshot() if has_examples else None
        output = Output(job.folder)
        asker = Asker(gateway, output.ledger, job.max_total_tokens, interrupt)
        self.work = Workspace(job, plan, snapshot, examples, output, asker)
        self.comparable = [file.source for file in plan.files if job.run_code and is_comparable(self.work, file)]
        if job.run_code:  # a missing program is better found before anything is paid for
            with scratch({}) as folder:
                compiler(self.work, folder)
        if self.comparable:
            perl()
        self._translations = {file.source: Translation(self.work, file) for file in plan.files}
        self._done: set[str] = set()
        self._compiled: dict[str, Compiled] = {}
        self._suites: dict[str, Suite] = {}
        self._comparison: Comparison | None = None
        targets = {file.target for file in plan.project.values()}
        for path in plan.target.support_files([file.target for file in plan.files]) - targets:
            output.write(path, "")
        targets |= plan.target.support_files(targets)
        if left := [path for path in output.present() if path.endswith(plan.target.suffix) and path not in targets]:
            log.warning("An earlier run wrote files that are not in this plan: %s", ", ".join(left[:10]))

    def catch_up(self, waves: int) -> None:
        """For a graph that resumes from a checkpoint in another process. The ledger already has these waves."""
        for group in (group for wave in self.work.plan.waves[:waves] for group in wave):
            for source in group:
                self.convert(source)
            self.settle(group)
        if waves == len(self.work.plan.waves) and self.work.job.run_code and not self.work.asker.stopped:
            self.compile()
            for source in self.comparable:
                self.propose(source)
            self.compare()

    def outline(self, group: tuple[str, ...]) -> None:
        """In turn, so that each member of a cycle sees the skeletons before its own."""
        for translation in (self._translations[source] for source in group):
            settle_skeleton(self.work, translation.file, translation.pending())

    def convert(self, source: str) -> None:
        self._translations[source].run()
        self._done.add(source)
        self._progress("Converting", len(self._done), len(self._translations))

    def settle(self, group: tuple[str, ...]) -> None:
        """The members of a cycle were converted side by side, so only now can each be checked against the others."""
        self.work.settled.update(group)
        for source in group if len(group) > 1 else ():
            self._translations[source].run()

    def compile(self) -> None:
        self._progress("Compiling", 0, 1)
        self._compiled = compile_and_repair(self.work, self._translations)
        self._progress("Compiling", 1, 1)

    def propose(self, source: str) -> None:
        file, entries = self.work.plan.project[source], self._translations[source].entries
        if any(unit.needs_model and entries[unit.key].status == "converted" for unit in file.units):
            self._suites[source] = build_suite(self.work, file)
        self._progress("Proposing cases", len(self._suites), len(self.comparable))

    def compare(self) -> None:
        suites = {source: self._suites[source] for source in self.comparable if source in self._suites}
        before = [dict(each.entries) for each in self._translations.values()]
        self._comparison = Comparison(self.work, self._translations, suites)
        for done, source in enumerate(suites, 1):
            if self._compiled[source].passed:
                self._comparison.repair(source)
            self._progress("Comparing", done, len(suites))
        if before != [each.entries for each in self._translations.values()]:
            self._compiled = compile_output(self.work)[0]

    def finish(self) -> Conversion:
        work, tested = self.work, None
        for translation in self._translations.values():
            translation.write()  # once more, since a repair may have changed a signature that it relies on
        if work.job.test_command and self._compiled:
            finished = run_test_command(work)
            tested = CommandResult(finished.status == 0, finished.summary, finished.output[-KEPT_OUTPUT_CHARACTERS:])
        trials = {source: self._comparison.trials(source) for source in self._suites if self._comparison}
        every = [trial for each in trials.values() for trial in each]
        files = tuple(
            file_result(each, self._compiled.get(source), self._suites.get(source), trials.get(source, ()), every)
            for source, each in self._translations.items()
        )
        stopped = work.asker.stopped
        ok = not stopped and all(file.status != "failed" for file in files) and (tested is None or tested.passed)
        result = replace(planned(work.plan), files=files, usage=work.asker.usage, stopped=stopped, test_command=tested)
        result = write_report(work, replace(result, ok=ok))
        record_folder(self._kb.directory, "conversion", work.output.folder)
        if not stopped:  # all that was worth keeping is in the entries, and what failed deserves a new reply
            work.output.ledger.clear("reply")
        return result


def check_output_folder(job: Job, kb: "KnowledgeBase") -> None:
    if not job.output:
        raise InputError("a conversion needs an output folder; give one with -o")
    if job.folder.is_relative_to(kb.directory) or job.folder == kb.snapshot().root:
        raise InputError(f"{job.folder} is the source's own folder or lies in the knowledge base; choose another -o")
