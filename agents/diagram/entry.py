"""The sequence from an entry point, along the calls that end at its tables and templates."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ...kb import Snapshot
from ...kb.facts import Entry, Reached, Step, Trace
from ...kb.text import counted
from .figure import Arrow, Diagram, Node, Size, SourceLine

_MOST_ARROWS = 40
_MOST_PARTICIPANTS = 16


@dataclass(frozen=True)
class _Party:
    label: str
    path: str
    line: int = field(compare=False)


@dataclass(frozen=True)
class _Message:
    target: _Party
    evidence: SourceLine
    kind: str
    label: str
    certain: bool


def entry_sequence(snapshot: Snapshot, entry: Entry, size: Size) -> Diagram:
    trace = snapshot.application.trace(entry)
    start = _Party(entry.name, entry.declared.path, entry.declared.line)
    handler = _owner(snapshot, entry.path, entry.symbol)
    is_own_handler = handler.label == entry.name or not entry.has_handler
    declared = SourceLine(entry.declared.path, entry.declared.line)
    opening = () if is_own_handler else (_Message(handler, declared, "call", _short(entry.symbol) or "runs", True),)
    chains = _Chains(snapshot, trace)

    # Each way to a table is drawn whole or not at all: writes and short ways first.
    drawn: dict[tuple[_Message, ...], None] = {opening: None} if opening else {}
    parties = {start, *(message.target for message in opening)}

    def add(messages: list[_Message]) -> bool:
        chain = (*opening, *messages)
        fresh = [chain[:end] for end in range(1, len(chain) + 1) if chain[:end] not in drawn]
        more = parties | {message.target for message in chain}
        if len(drawn) + len(fresh) > (size.edges or _MOST_ARROWS) or len(more) > (size.nodes or _MOST_PARTICIPANTS):
            return False
        drawn.update(dict.fromkeys(fresh))
        parties.update(more)
        return True

    tables = sorted(trace.tables, key=lambda each: (not each.certain, len(each.via), each.access != "write"))
    rendered = [index for index, step in enumerate(trace.steps) if step.kind == "render"]
    left_tables = sum(not add(chains.to_table(each)) for each in tables)
    left_templates = sum(not add(chains.to_step(index)) for index in rendered)
    calls = (index for index, step in enumerate(trace.steps) if step.depth <= size.depth and step.certain)
    for index in () if trace.tables else calls:
        add(chains.to_step(index))

    ordered = sorted(
        drawn, key=lambda chain: [(m.evidence.line, m.evidence.path, m.label, m.target.label) for m in chain]
    )
    ids = {party: f"n{n}" for n, party in enumerate(_participants(start, ordered), 1)}
    edges = tuple(_arrow(ids, start, chain) for chain in ordered)
    other_steps = len(trace.steps) - sum(chain[-1].kind not in ("read", "write") for chain in drawn) + len(opening)
    omitted = (
        (left_tables, "access to a table for lack of room", "accesses to tables for lack of room"),
        (left_templates, "template for lack of room", "templates for lack of room"),
        (other_steps, "other definition that it reaches", "other definitions that it reaches"),
        (len(trace.unread), "statement that could not be read", "statements that could not be read"),
    )
    nodes = tuple(Node(id, party.label, (party.path,), party.line) for party, id in ids.items())
    return Diagram("sequence", f"From {entry.name}", nodes, edges, tuple(counted(*each) for each in omitted if each[0]))


class _Chains:
    def __init__(self, snapshot: Snapshot, trace: Trace) -> None:
        self._snapshot, self._steps = snapshot, trace.steps
        self._ways: list[tuple[int, ...]] = []
        """For each step, those that lead to it, and itself."""
        for index, step in enumerate(trace.steps):
            self._ways.append((*(self._ways[-1][: step.depth - 1] if index else ()), index))

    def to_step(self, index: int) -> list[_Message]:
        messages = [self._call(self._steps[each]) for each in self._ways[index]]
        if [message.kind for message in messages[-2:]] == ["reference", "render"]:  # a constant holds the name
            return [*messages[:-2], replace(messages[-1], evidence=messages[-2].evidence)]
        return messages

    def to_table(self, reached: Reached) -> list[_Message]:
        site = reached.via[-1]
        home = (*self._snapshot.application.table(reached.name)[0].defined, site)[0]
        table = _Party(reached.name, home.path, home.line)
        access = _Message(table, SourceLine(site.path, site.line), reached.access, f"{reached.access}s", site.certain)
        return [*(() if reached.step is None else self.to_step(reached.step)), access]

    def _call(self, step: Step) -> _Message:
        is_file = step.callee == step.callee_path
        target = _owner(self._snapshot, step.callee_path, "" if is_file else step.callee)
        label = f"{step.kind}s" if is_file else _short(step.callee)
        return _Message(target, SourceLine(step.path, step.line), step.kind, label, step.certain)


def _owner(snapshot: Snapshot, path: str, name: str) -> _Party:
    """The class, package or program that holds a definition, else its file."""
    symbols = {symbol.qualified_name: symbol for symbol in snapshot.outline(path).symbols}
    holder = symbols.get(name)
    while holder and holder.kind not in ("class", "module"):
        holder = symbols.get(holder.parent)
    return _Party(holder.name, path, holder.start_line) if holder else _Party(path.rpartition("/")[2], path, 1)


def _short(name: str) -> str:
    return name.replace("::", ".").replace("\\", ".").rpartition(".")[2]


def _participants(start: _Party, chains: list[tuple[_Message, ...]]) -> Iterator[_Party]:
    """Code on the left, and tables on the right."""
    last = sorted((chain[-1] for chain in chains), key=lambda message: message.kind in ("read", "write"))
    yield from dict.fromkeys([start, *(message.target for message in last)])


def _arrow(ids: dict[_Party, str], start: _Party, chain: tuple[_Message, ...]) -> Arrow:
    last, source = chain[-1], chain[-2].target if chain[1:] else start
    return Arrow(
        ids[source], ids[last.target], last.evidence, last.kind, last.label, certain=last.certain, depth=len(chain) - 1
    )
