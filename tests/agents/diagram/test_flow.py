"""Diagrams that follow what the code does: scripts, implementations, inherited methods and fields."""

import pytest

from codeken.agents.diagram import draw, to_svg

FILES = {
    "Store.java": "interface Store {\n  void save(Order order);\n}\n",
    "SqlStore.java": "class SqlStore implements Store {\n  @Override\n  public void save(Order order) {\n"
    "    connect(1);\n  }\n  void connect(int n) {}\n}\n",
    "Order.java": "class Order {\n  int id;\n  int getId() { return id; }\n  int getSum() { return id; }\n}\n",
    "Shop.java": "import java.util.List;\nclass Shop {\n  Store store;\n  List<Order> open;\n  Order last;\n"
    "  void sell(Order order) {\n    order.getId();\n    order.getSum();\n    store.save(order);\n  }\n}\n",
    "jobs.py": "class Job:\n    def run(self, thing):\n        self.step()\n        thing.step()\n\n"
    "    def step(self):\n        return 1\n\n\nclass Daily(Job):\n    def step(self):\n        return 2\n",
    "lib/Bug.pm": "package Bug;\nsub load { 1 }\nsub show { 2 }\n1;\npackage Old;\nour @ISA = ('Bug'); sub show { 3 }",
    "show.cgi": "#!/usr/bin/perl\nuse lib 'lib';\nuse Bug;\nBug::load();\nBug::show();\nsub helper { Bug::load() }\n",
    "lib/DB.pm": "package DB::Base;\nuse parent 'Lib::db';\n1;\n",
    "lib/Oracle.pm": "package Oracle;\nuse parent -norequire, 'DB::Base';\nsub quote_name { 1 }\n1;\n",
    "lib/Query.pm": "package Query;\nsub build { my $db = shift; $db->quote_name; Bug::load() }\n1;\n",
    "task.lua": "run()\n" * 15,
}


@pytest.fixture(scope="module")
def snapshot(make_kb):
    return make_kb(FILES).snapshot()


def calls(diagram):
    labels = {node.id: node.label for node in diagram.nodes}
    return [f"{labels[edge.source]} > {labels[edge.target]}.{edge.label}" for edge in diagram.edges]


def test_a_call_is_followed_into_its_implementation_and_accessors_go_first(snapshot):
    flow = ["Shop > Store.save", "Store > SqlStore.save", "SqlStore > SqlStore.connect"]
    whole, tight = draw(snapshot, "sequence", "sell"), draw(snapshot, "sequence", "sell", max_edges=3)
    assert calls(whole) == ["Shop > Order.getId", "Shop > Order.getSum", *flow]
    assert calls(tight) == flow and "2 calls to accessors" in tight.omitted
    assert (tight.edges[1].kind, tight.edges[1].certain, tight.edges[1].evidence.line) == ("dispatch", False, 3)


def test_a_sequence_starts_at_a_script(snapshot):
    assert calls(draw(snapshot, "sequence", "show.cgi")) == ["show.cgi > Bug.load", "show.cgi > Bug.show"]


def test_an_inherited_method_calls_the_heirs_own_and_unsettled_calls_are_counted(snapshot):
    inherited, base = draw(snapshot, "sequence", "Daily.run"), draw(snapshot, "sequence", "Job.run")
    assert calls(inherited) == ["Job > Daily.step"] and calls(base) == ["Job > Job.step"]
    assert {"1 call whose target is not settled", "1 override that may run instead"} <= set(base.omitted)


def test_fields_are_associations(snapshot):
    diagram = draw(snapshot, "classes", "Shop.java:Shop")
    assert calls(diagram) == ["Shop > Store.store", "Shop > Order.open, last"]
    assert [edge.evidence.line for edge in diagram.edges] == [3, 4] and "open, last" in to_svg(diagram)


def test_a_diagram_says_what_share_of_the_code_it_rests_on(snapshot):
    assert draw(snapshot, "architecture").omitted[-1].endswith("(.lua), so this rests on 80% of the project's lines")


def test_a_librarys_method_is_not_drawn_going_to_a_subclass_that_overrides_it(snapshot):
    diagram = draw(snapshot, "sequence", "Query::build")
    assert calls(diagram) == ["Query > Bug.load"] and "1 call whose target is not settled" in diagram.omitted
