import itertools
import subprocess
import sys

import psutil

from codeken.kb import child
from codeken.kb.scan import pool
from codeken.kb.scan.engine import scan_file
from codeken.kb.scan.pool import scan_files
from codeken.kb.settings import Limits

FINE = b"def fine(): pass\n"
SLOW = b"f(1)\n" * 150_000


def workers():
    return [child for child in psutil.Process().children() if "worker" in " ".join(child.cmdline())]


def test_results_come_in_order_and_match_a_scan_in_process():
    files = [(f"m{n}.py", b"def f%d(): g()\n" % n) for n in range(100)]
    assert list(scan_files(files, Limits())) == [scan_file(path, data, Limits()) for path, data in files]


def test_input_is_read_only_a_little_ahead_and_closing_ends_the_workers():
    counter = itertools.count()
    scans = scan_files(((f"{n}.txt", b"x") for n in counter), Limits())
    next(scans)
    assert workers()
    scans.close()
    assert next(counter) <= pool.BATCH_FILES * pool.BATCHES_AHEAD * psutil.cpu_count() + 1
    assert not workers()


def test_a_timeout_costs_one_tree():
    before, slow, after = scan_files([("a.py", FINE), ("b.py", SLOW), ("c.py", FINE)], Limits(parse_seconds=0.3))
    assert (before.file.parsed, slow.file.parsed, after.file.parsed) == (True, False, True)
    assert "timed out" in slow.file.notice
    assert max(piece.end_line for piece in slow.pieces if piece.chunk_type == "code") == 150_000


def test_a_crash_costs_one_tree(monkeypatch):
    crash = (
        "import os; from codeken.kb.scan import worker; scan = worker.scan_file;"
        "worker.scan_file = lambda path, *rest: os.abort() if path == 'b.py' else scan(path, *rest); worker.main()"
    )
    monkeypatch.setattr(child, "_BOOTSTRAP", crash)
    scans = list(scan_files([(path, FINE) for path in ("a.py", "b.py", "c.py")], Limits()))
    assert [scan.file.parsed for scan in scans] == [True, False, True]
    assert "crashed" in scans[1].file.notice
    assert scans[1].pieces[0].text == "def fine(): pass"


def test_a_script_needs_no_guard_and_its_folder_shadows_nothing(tmp_path):
    (tmp_path / "tree_sitter.py").write_text("raise SystemExit('shadowed')")
    (tmp_path / "script.py").write_text(
        "from codeken.kb.scan.pool import scan_files\nfrom codeken.kb.settings import Limits\n"
        "print([scan.file.parsed for scan in scan_files([('a.py', b'x = 1')], Limits())])"
    )
    run = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert run.stdout == "[True]\n"
