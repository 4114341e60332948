"""Architecture and dependency diagrams: boxes of files, and the imports between them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from posixpath import commonpath, dirname, splitext

from ...kb import Snapshot
from ...kb.text import counted
from ...tools.structure import LEFTOVERS, MAX_COMPONENTS, Component, components
from .arrows import arrows_between, hubs, strongest
from .figure import Arrow, Diagram, Node, Size
from .scope import MAX_SCOPE_CHARS, Scope, code_files, scope_of

_ALWAYS_READABLE_ARROWS = 30
_FEWEST_WHEN_THINNED = 20
_ARROWS_PER_BOX = 1.5


def architecture(snapshot: Snapshot, scope: Scope, size: Size) -> Diagram:
    paths = _with_neighbours(snapshot, scope.paths[0]) if len(scope.paths) == 1 else scope.paths
    found = components(snapshot, paths, size.nodes or (len(paths) if scope.retrieved else None))
    shown = [component for component in found if component.kind == "code"] or found
    nodes = _component_nodes(snapshot, shown)
    unmarked = [replace(arrow, in_cycle=False) for arrow in arrows_between(snapshot, nodes)]
    arrows, omitted = _thin(unmarked, nodes, size)
    if omitted:
        nodes = _with_hubs_marked(nodes, unmarked)
    if hidden := [component.name for component in found if component not in shown]:
        omitted.append(f"tests, bundled libraries and files that are not code ({', '.join(hidden)})")
    return Diagram("architecture", f"Architecture of {scope.title}", nodes, arrows, tuple(omitted))


def dependencies(snapshot: Snapshot, scope: Scope, size: Size) -> Diagram:
    most = size.nodes or MAX_COMPONENTS
    paths = code_files(snapshot, scope) or list(scope.paths)
    omitted: list[str] = []
    if others := len(scope.paths) - len(paths):
        omitted.append(counted(others, "file that is a test or not code", "files that are tests or not code"))
    centre = paths[0] if len(paths) == 1 else None
    if centre:
        paths = _with_neighbours(snapshot, centre)

    if len(paths) <= most:
        nodes = _file_nodes(paths)
    else:
        groups = components(snapshot, [path for path in paths if path != centre], max(1, most * 2 // 3))
        nodes = _component_nodes(snapshot, [Component(centre, (centre,)), *groups] if centre else groups)
        omitted.append(f"single files: {len(paths):,} are grouped into {len(nodes)} boxes")

    arrows = arrows_between(snapshot, nodes)
    if centre:
        middle = next(node.id for node in nodes if node.files == (centre,))
        own = [arrow for arrow in arrows if arrow.in_cycle or middle in (arrow.source, arrow.target)]
        if len(own) > _ALWAYS_READABLE_ARROWS:
            own = [arrow for arrow in own if middle in (arrow.source, arrow.target)]
        size = replace(size, edges=size.edges or len(own))
        if between := len(arrows) - len(own):
            omitted.append(f"{counted(between, 'arrow')} between its neighbours")
        arrows = own
    cyclic = {end for arrow in arrows if arrow.in_cycle for end in (arrow.source, arrow.target)}
    nodes = tuple(replace(node, in_cycle=node.id in cyclic) for node in nodes)
    kept, thinned = _thin(arrows, nodes, size)
    return Diagram("dependencies", f"Dependencies of {scope.title}", nodes, kept, (*omitted, *thinned))


def _with_neighbours(snapshot: Snapshot, path: str) -> list[str]:
    edges = snapshot.dependencies(path).edges
    return sorted({path, *(edge.source for edge in edges), *(edge.target for edge in edges)})


def _file_nodes(paths: Sequence[str]) -> tuple[Node, ...]:
    folder = commonpath([dirname(path) for path in paths]) + "/" if paths else ""
    return tuple(Node(f"n{number}", path.removeprefix(folder), (path,)) for number, path in enumerate(sorted(paths), 1))


def _component_nodes(snapshot: Snapshot, found: Iterable[Component]) -> tuple[Node, ...]:
    named = {component.files: component.name for component in components(snapshot)}

    def node(number: int, component: Component) -> Node:
        files = tuple(code_files(snapshot, Scope("", component.files))) or component.files
        if len(files) < 2 or not snapshot.files[files[0]].parsed:
            return Node(f"n{number}", component.name, files)
        scope = named.get(component.files) or scope_of(snapshot, files)
        scope = scope if len(scope) <= MAX_SCOPE_CHARS else ""
        detail = _contents(files, snapshot) if component.name.endswith(LEFTOVERS) else ""
        details = (detail or counted(len(files), "file"),)
        return Node(f"n{number}", component.name, files, details=details, scope=scope)

    return tuple(node(number, component) for number, component in enumerate(found, 1))


def _contents(sources: Sequence[str], snapshot: Snapshot) -> str:
    """The largest things in a box of leftovers, whose name alone would say nothing."""
    folder = commonpath([splitext(path)[0] for path in sources]) + "/"
    sizes = Counter[str]()
    for path in sources:
        if path.startswith(folder):
            sizes[splitext(path.removeprefix(folder).partition("/")[0])[0]] += snapshot.files[path].lines
    names = [name for name, _ in sizes.most_common() if not name.startswith("__")]
    return ", ".join(names[:3]) + (", …" if len(names) > 3 else "")


def _with_hubs_marked(nodes: Sequence[Node], arrows: Sequence[Arrow]) -> tuple[Node, ...]:
    """Thinning takes most arrows from a box that nearly all others use, so it says so in words."""
    notes = {box: (f"used by {count} of {len(nodes) - 1}",) for box, count in hubs(arrows).items()}
    return tuple(replace(node, details=node.details + notes.get(node.id, ())) for node in nodes)


def _thin(arrows: Sequence[Arrow], nodes: Sequence[Node], size: Size) -> tuple[tuple[Arrow, ...], list[str]]:
    if len(arrows) <= (size.edges or _ALWAYS_READABLE_ARROWS):
        return tuple(arrows), []
    most = size.edges or max(_FEWEST_WHEN_THINNED, round(len(nodes) * _ARROWS_PER_BOX))
    kept = strongest(arrows, most, minor={node.id for node in nodes if node.label.endswith(LEFTOVERS)})
    left = len(arrows) - len(kept)
    return tuple(kept), [f"{counted(left, 'weaker arrow')} of {len(arrows):,}"] if left else []
