"""Tables: the schema that definitions and migrations leave, and the lines that read and write each table."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace

from .. import Column, Role, Site, Table, Unread
from ..reading.expressions import last_name
from ..reading.names import folded, snake
from ..records import HOLE, Access, ModelUse, Schema, hole
from .data_sets import DataSets
from .index import FactIndex, Found
from .inherited import inherited_accesses
from .models import Models

_MIGRATION = re.compile(r"(?i)migrat|upgrade|versions/|(^|/)V\d[\d._]*__|evolutions|changelog|liquibase")
_OF_WORDPRESS = re.compile(r"\x02wpdb\.(?!\w*prefix)(\w+)\x03")
_DEFINE_LINKS = ("Django", "JPA", "Doctrine")
"""In these, a relation makes its own table."""


@dataclass(eq=False)
class _Draft:
    name: str
    kind: str = "table"
    columns: dict[str, Column] = field(default_factory=dict[str, Column])
    defined: list[Site] = field(default_factory=list[Site])

    def add(self, columns: Iterable[Column], path: str = "", line: int = 0) -> None:
        """What is said of a column in several places adds up. The place is for those that have none."""
        for new in columns:
            name = HOLE.sub("…", new.name)
            old = self.columns.get(name.lower(), Column(name))
            kind, target = HOLE.sub("", old.type or new.type), new.references or old.references
            is_placed = old.path and old.references == target
            place = (old.line, old.path) if is_placed else (new.line or line, new.path or path)
            self.columns[name.lower()] = Column(old.name, kind, old.primary or new.primary, target, *place)


@dataclass(frozen=True)
class Touched:
    table: str
    role: Role
    site: Site
    method: str = ""
    """The method that runs it, if the line is in none."""
    job: str = ""
    """The file of the job for which alone the line touches this table."""
    is_implied: bool = False


class Tables:
    def __init__(self, facts: FactIndex) -> None:
        self._facts = facts
        self.models = Models(facts)
        self._data_sets = DataSets(facts)
        self._drafts: dict[str, list[_Draft]] = {}
        """By the name without its schema."""
        self._gone: set[str] = set()
        """Temporary tables, and those that a migration dropped or renamed."""
        self.unread: list[Unread] = []
        self.frameworks: set[str] = set()
        self._changers = {p for p, _, _ in facts.of(Schema)} | set(filter(_MIGRATION.search, facts.project.files))
        self._early: list[Found[Schema]] = []
        """Changes that came before their table, as `create_keys.sql` does before `create_tables.sql`."""
        for found in sorted(_without_uninstalling(facts.of(Schema)), key=_migration_order):
            self._apply(found)
        for found in tuple(self._early):
            self._apply(found)
        self._prefix = _shared_prefix(self._drafts)
        """A setting may add it to the names in the code."""
        self._add_models()
        self.touched = list(dict.fromkeys([*self._by_sql(), *self._by_models(), *self._by_files()]))
        sites: dict[tuple[str, Role], dict[tuple[str, int], Site]] = {}
        listed = (each for each in self.touched if not each.is_implied)
        for each in sorted(listed, key=lambda touched: touched.site):  # so that a certain one is kept
            sites.setdefault((each.table, each.role), {})[each.site.path, each.site.line] = each.site
        self.all = [
            Table(
                draft.name,
                draft.kind,
                tuple(map(self._with_known_target, draft.columns.values())),
                tuple(sorted(set(draft.defined))),
                tuple(sites.get((draft.name, "read"), {}).values()),
                tuple(sites.get((draft.name, "write"), {}).values()),
            )
            for draft in sorted((d for drafts in self._drafts.values() for d in drafts), key=lambda d: d.name.lower())
        ]

    def loaded_in(self, path: str) -> Iterator[Touched]:
        """Relations that are loaded when an attribute is read. They count in a trace, and are not listed."""
        outline = self._facts.project.outline(path)
        for read in (*outline.reads, *outline.template_reads, *outline.calls) if self.models.all else ():
            for table in self.models.loaded_by(path, last_name(read.receiver), read.name) if read.receiver else ():
                if draft := self._find(self._name(path, read.line, table)):
                    yield Touched(draft.name, "read", self._facts.site(path, read.line, False), is_implied=True)

    def _find(self, name: str, kind: str = "table") -> _Draft | None:
        """In any letter case, and with or without its schema. A data set has no schema."""
        for draft in self._drafts.get(_key(name, kind), ()):
            if draft.name.lower() == name.lower() or "." not in name or "." not in draft.name:
                return draft
        return None

    def _get(self, name: str, kind: str = "table") -> _Draft:
        if (draft := self._find(name, kind)) is None:
            draft = _Draft(name, kind)
            self._drafts.setdefault(_key(name, kind), []).append(draft)
        return draft

    def _name(self, path: str, line: int, written: str) -> str:
        """Without a prefix or schema that is computed. Empty if more than that is."""
        name = self._facts.fill(path, line, _OF_WORDPRESS.sub(r"\1", written))
        name = re.sub(rf"^(?:{HOLE.pattern})+[._]?|^(?:public|dbo|main)\.", "", name)
        return "" if HOLE.search(name) else name

    def _apply(self, found: Found[Schema]) -> None:
        path, framework, change = found
        name = self._name(path, change.line, change.table)
        name = self._data_sets.spelled_out(name) if change.kind == "data set" else name
        draft = self._find(name, change.kind)
        if not name:
            self.unread.append(Unread(path, change.line, "tables", "a definition whose table's name is computed"))
        elif change.action == "create":
            draft = self._get(name, change.kind)
            draft.defined.append(self._facts.site(path, change.line))
            draft.add(change.columns, path, change.line)
            self.frameworks.add(framework)
        elif change.action == "temporary":
            self._gone.add(name.lower())
        elif draft is None:
            self._early += [found] * (change.action == "alter" and not _MIGRATION.search(path))
        elif change.action == "alter":
            draft.add(change.columns, path, change.line)
            for old, new in change.renamed:
                if column := draft.columns.pop(old.lower(), None):
                    draft.add([replace(column, name=new)])
            for old in change.dropped:
                draft.columns.pop(old.lower(), None)
        elif _MIGRATION.search(path) or any(site.path == path for site in draft.defined):
            self._drafts[_key(draft.name, draft.kind)].remove(draft)
            self._gone.add(name.lower())
            if change.action == "rename" and (new_name := self._name(path, change.line, change.new_name)):
                renamed = self._get(new_name)
                renamed.add(draft.columns.values())
                renamed.defined.append(self._facts.site(path, change.line))

    def _add_models(self) -> None:
        for found in self.models.all:
            path, framework, model = found
            if not (name := self._name(path, model.line, self.models.table_of(found))):
                self.unread.append(Unread(path, model.line, "tables", "a model whose table's name is computed"))
                continue
            draft = self._get(name, model.kind)
            known = {folded(column) for column in draft.columns}
            columns = self.models.columns_of(found)
            draft.add([c for c in columns if c.name.lower() in draft.columns or folded(c.name) not in known])
            draft.defined += [self._facts.site(path, model.line)] if model.line else []
            self.frameworks.add(framework)
            for relation in (each for each in model.relations if each.through and framework in _DEFINE_LINKS):
                link, other = self._get(relation.through), self.models.named(path, relation.model)
                link.defined.append(self._facts.site(path, model.line))
                ends = [(model.name, name), *([(other.fact.name, self.models.table_of(other))] if other else [])]
                keys = [Column(f"{snake(end)}_id", references=table) for end, table in ends]
                keys = [Column("id", "AutoField", True)] * (framework == "Django") + keys
                link.add([] if link.columns else keys, path, model.line)

    def _by_sql(self) -> Iterator[Touched]:
        found = [*self._facts.of(Access), *inherited_accesses(self._facts)]
        for path, framework, access in sorted(found, key=lambda found: not found.fact.certain):
            name = self._name(path, access.line, access.table)
            model = self.models.named(path, last_name(name)) if name[:1].isupper() or "." in name else None
            name = self.models.table_of(model) if model else name
            name = self._prefix + name if self._find(self._prefix + name) and not self._find(name) else name
            is_doubtful = not access.certain or (access.table.startswith(hole()[0]) and not self._find(name))
            if not name or HOLE.search(name):
                if access.certain:
                    self.unread.append(Unread(path, access.line, "tables", "SQL whose table's name is computed"))
            elif re.match(r"[a-z]\w*\.", name) and self.models.has_query_language(path) and not self._find(name):
                continue  # a path of JPQL, such as `JOIN owner.pets`
            elif self._find(name) or (access.certain and not self._is_past(path, name)):
                self.frameworks.add(framework)
                site = self._facts.site(path, access.line, bool(model) or not is_doubtful)
                yield Touched(self._get(name).name, access.role, site, access.method)

    def _is_past(self, path: str, name: str) -> bool:
        """Code that still uses a table that is gone is worth listing, but not the migration that moved its rows."""
        return name.lower() in self._gone and path in self._changers

    def _by_models(self) -> Iterator[Touched]:
        for found in self._facts.of(ModelUse):
            path, line = found.path, found.fact.line
            for table, role, certain, is_implied in self.models.touched_by(found):
                if draft := self._find(self._name(path, line, table)):
                    self.frameworks.add(found.framework)
                    yield Touched(draft.name, role, self._facts.site(path, line, certain), is_implied=is_implied)

    def _by_files(self) -> Iterator[Touched]:
        for name, kind, role, path, line, certain, job in self._data_sets.touches():
            self.frameworks.add("JCL" if self._facts.project.files[path].language == "jcl" else "COBOL files")
            yield Touched(self._get(name, kind).name, role, self._facts.site(path, line, certain), job=job)

    def _with_known_target(self, column: Column) -> Column:
        name = HOLE.sub("", column.references).lstrip(".")
        target = self._find(name) if name else None
        return replace(column, references=target.name if target else name)


def _key(name: str, kind: str) -> str:
    return name.lower().rpartition(".")[2] if kind in ("table", "view") else f"{kind}:{name.lower()}"


def _without_uninstalling(changes: list[Found[Schema]]) -> Iterator[Found[Schema]]:
    """An installer may also hold the statements that remove all its tables."""
    tables: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for path, _, change in changes:
        tables[path, change.action].add(change.table)
    for found in changes:
        created = tables[found.path, "create"]
        if not (found.fact.action == "drop" and len(created) > 1 and created <= tables[found.path, "drop"]):
            yield found


def _shared_prefix(names: Collection[str]) -> str:
    """Such as `shop_`, if most start with it."""
    prefix, count = next(iter(Counter(name.partition("_")[0] for name in names).most_common(1)), ("", 0))
    return f"{prefix}_" if count > max(0.6 * len(names), 2) else ""


def _migration_order(found: Found[Schema]) -> tuple[str, list[str]]:
    """By the numbers in the path, as numbers. The order within a file stays."""
    return found.fact.order, [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", found.path)]
