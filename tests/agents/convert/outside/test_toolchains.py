"""A COBOL and a Java program, built by their real compilers, each against a right and a wrong port."""

import os
import subprocess
import sys

from codeken.agents.convert.outside import compare_port, export_programs, run_original
from codeken.agents.convert.outside.suite import write_files

from .conftest import encoded

INTEREST_COBOL = b"""\
       IDENTIFICATION DIVISION.
       PROGRAM-ID. INTEREST.
       ENVIRONMENT DIVISION.
       INPUT-OUTPUT SECTION.
       FILE-CONTROL.
           SELECT ACCOUNTS ASSIGN TO "accounts.dat"
               ORGANIZATION LINE SEQUENTIAL.
           SELECT POSTINGS ASSIGN TO "postings.dat"
               ORGANIZATION LINE SEQUENTIAL.
       DATA DIVISION.
       FILE SECTION.
       FD ACCOUNTS.
       01 ACCOUNT.
          05 HOLDER   PIC X(8).
          05 BALANCE  PIC 9(5)V99.
       FD POSTINGS.
       01 POSTING.
          05 PAYEE    PIC X(8).
          05 PAID     PIC ZZZ9.99.
       WORKING-STORAGE SECTION.
       01 RATE        PIC 99.
       01 EARNED      PIC 9(4)V99.
       01 HOW-MANY    PIC 999 VALUE 0.
       01 AT-END      PIC X VALUE "N".
       PROCEDURE DIVISION.
           ACCEPT RATE FROM ARGUMENT-VALUE
           IF RATE = 0
               DISPLAY "NO RATE"
               MOVE 8 TO RETURN-CODE
               STOP RUN
           END-IF
           OPEN INPUT ACCOUNTS OUTPUT POSTINGS
           PERFORM UNTIL AT-END = "Y"
               READ ACCOUNTS
                   AT END MOVE "Y" TO AT-END
                   NOT AT END
                       COMPUTE EARNED ROUNDED = BALANCE * RATE / 100
                       MOVE HOLDER TO PAYEE
                       MOVE EARNED TO PAID
                       WRITE POSTING
                       ADD 1 TO HOW-MANY
               END-READ
           END-PERFORM
           CLOSE ACCOUNTS POSTINGS
           DISPLAY HOW-MANY " POSTED"
           STOP RUN.
"""
INTEREST_PYTHON = """\
import sys
from decimal import ROUND_HALF_UP, Decimal

rate = int(sys.argv[1])
if not rate:
    print("NO RATE")
    sys.exit(8)
accounts = open("accounts.dat").read().splitlines()
with open("postings.dat", "w") as postings:
    for line in accounts:
        earned = (Decimal(line[8:15]) * rate / 10000).quantize(Decimal("0.01"), ROUND_HALF_UP)
        print(f"{line[:8]}{earned:7}", file=postings)
print(f"{len(accounts):03} POSTED")
"""
INTEREST_CASES = """
fixture = "data"
original = { build = "cobc -x -o interest interest.cbl", run = "./interest" }
port = { run = "$PYTHON interest.py" }
program = [
    { name = "whole cents", args = [4] },
    { name = "half a cent", args = [5] },
    { name = "no rate", args = [0] },
    { name = "no accounts", args = [5], files = { "accounts.dat" = "" } },
    { name = "no file", args = [5], original = "rm accounts.dat; ./interest" },
]
"""
SHARE_JAVA = """\
import java.util.Scanner;

public class Share {
    public static void main(String[] args) {
        int people = Integer.parseInt(args[0]);
        for (Scanner amounts = new Scanner(System.in); amounts.hasNextInt(); ) {
            int cents = amounts.nextInt();
            System.out.println(cents / people + " " + System.getenv("UNIT") + " each, " + cents % people + " left");
        }
    }
}
"""
SHARE_JAVASCRIPT = """\
const people = Number(process.argv[2]);
for (const cents of require("fs").readFileSync(0, "utf8").split(/\\s+/).filter(Boolean).map(Number)) {
  console.log(`${Math.trunc(cents / people)} ${process.env.UNIT} each, ${cents % people} left`);
}
"""
SHARE_CASES = """
environment = { UNIT = "cents" }
original = { build = "javac -J-XX:TieredStopAtLevel=1 Share.java", run = "java -XX:TieredStopAtLevel=1 -cp . Share" }
port = { run = "node share.js" }
program = [
    { name = "a bill", args = [3], input = "100 9" },
    { name = "a refund", args = [3], input = "-100" },
    { name = "nobody", args = [0], input = "1" },
]
"""


def statuses(results):
    return {case.name: case.status for case in results.cases}


def test_a_cobol_program_against_a_right_and_a_wrong_port(suite, port):
    cases = suite(INTEREST_CASES, {"data/accounts.dat": "ADA     0100000\nGRACE   0000250\n"})
    baseline = run_original(cases, {"interest.cbl": INTEREST_COBOL})
    right = compare_port(baseline, folder := port({"interest.py": INTEREST_PYTHON}))
    assert right.ok and len(right.matched) == 4
    assert [(case.name, "libcob" in case.reason) for case in right.discarded] == [("no file", True)]

    bankers = INTEREST_PYTHON.replace("ROUND_HALF_UP", "ROUND_HALF_EVEN")
    wrong = compare_port(baseline, port({"interest.py": bankers}))
    assert not wrong.ok and [case.name for case in wrong.differing] == ["half a cent"]
    assert wrong.differing[0].differences == {
        "file postings.dat": r"at line 2 the original has 'GRACE      0.13\n', but the port has 'GRACE      0.12\n'"
    }

    write_files(export_programs(baseline, ".."), folder / "tests")
    assert "4 passed" in exported_tests(folder)
    (folder / "interest.py").write_text(bankers)
    assert "1 failed, 3 passed" in exported_tests(folder)


def exported_tests(folder):
    """With no compiler on PATH, and no codeken to import."""
    program = "import sys, pytest; sys.modules['codeken'] = None; pytest.main(['-q'])"
    environment = {**os.environ, "PATH": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-c", program]
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True).stdout


def test_a_java_program_against_a_right_and_a_wrong_port(suite, port):
    baseline = run_original(suite(SHARE_CASES), encoded({"Share.java": SHARE_JAVA}))
    right = compare_port(baseline, port({"share.js": SHARE_JAVASCRIPT}))
    assert statuses(right) == {"a bill": "matched", "a refund": "matched", "nobody": "discarded"}
    assert "ArithmeticException" in right.discarded[0].reason

    wrong = compare_port(baseline, port({"share.js": SHARE_JAVASCRIPT.replace("trunc", "floor")}))
    assert statuses(wrong) == {"a bill": "matched", "a refund": "differs", "nobody": "discarded"}
    assert "'-33 cents each, -1 left\\n', but the port has '-34" in wrong.differing[0].detail


def test_an_original_that_does_not_compile_is_no_evidence(suite, port):
    baseline = run_original(
        suite(INTEREST_CASES, {"data/x": ""}), {"interest.cbl": INTEREST_COBOL.replace(b"99.", b"(")}
    )
    results = compare_port(baseline, port({}))
    assert not results.ok and len(results.discarded) == 5
    assert results.lines()[1] == "whole cents and 4 more: discarded" and "interest.cbl:" in results.lines()[2]
    assert export_programs(baseline, "..") == {}
