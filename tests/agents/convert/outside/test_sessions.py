import json
import re
import signal
import subprocess
import sys
from http.cookiejar import CookieJar
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from codeken.agents.convert.outside import compare_port, read_suite, run_original
from codeken.agents.convert.outside.harness.compare import page_text

from .conftest import encoded

GUESTBOOK_CGI = r"""#!/usr/bin/perl
my ($who) = ($ENV{HTTP_COOKIE} // '') =~ /who=(\w+)/;
my ($token) = ($ENV{HTTP_COOKIE} // '') =~ /token=(\w+)/;
read STDIN, my $body, $ENV{CONTENT_LENGTH} || 0;
my %form = $body =~ /(\w+)=(\w*)/g;
die "no such page" if $ENV{PATH_INFO};
if (!%form) {
    $token = int rand 1e9;
    print "Content-Type: text/html\nSet-Cookie: token=$token; Path=/\n\n";
    print "<P>Hello &quot;", $who // 'stranger', "&quot;</P>\n<input name=token value=$token>";
} elsif ($form{token} ne $token) {
    print "Status: 403 Forbidden\n\n";
} else {
    open my $book, '>>', 'book.txt'; print $book "$form{who}\n";
    print "Location: http://$ENV{HTTP_HOST}/book.cgi\nSet-Cookie: who=$form{who}; Path=/; HttpOnly\n\n";
}
"""
GUESTBOOK_SERVER = """\
import os, re, secrets
from http.server import BaseHTTPRequestHandler, HTTPServer

class Book(BaseHTTPRequestHandler):
    def answer(self, status, headers, body=""):
        self.send_response(status)
        for header in headers.items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.encode())

    def fields(self, text):
        return dict(re.findall(r"(\\w+)=(\\w*)", text))

    def do_GET(self):
        who, token = self.fields(self.headers.get("Cookie", "")).get("who", "stranger"), secrets.token_hex()
        page = f'<p>\\n  Hello "{who}"\\n</p><input value="{token}" name="token"/>'
        self.answer(200, {"Content-Type": "text/html; charset=utf-8", "Set-Cookie": f"token={token}"}, page)

    def do_POST(self):
        form = self.fields(self.rfile.read(int(self.headers["Content-Length"])).decode())
        if form["token"] != self.fields(self.headers.get("Cookie", "")).get("token"):
            return self.answer(403, {})
        with open("book.txt", "a") as book:
            print(form["who"], file=book)
        self.answer(302, {"Location": "/book.cgi", "Set-Cookie": f"who={form['who']}; HttpOnly"}, "Moved")

HTTPServer(("127.0.0.1", int(os.environ["PORT"])), Book).serve_forever()
"""
SIDES = """
carry = ["token"]
original.cgi = '"$SCRIPT_FILENAME"'
port.serve = "$PYTHON -S server.py"
"""
SESSIONS = """
[[session]]
name = "sign"
requests = ["/book.cgi", { path = "/book.cgi", form = { who = "ada", token = "old" } }, "GET /book.cgi", "/book.cgi/x"]
[[session]]
name = "forged"
requests = [{ path = "/book.cgi", form = { who = "eve", token = "1" } }, "/book.cgi"]
[[session]]
name = "broken"
requests = ["/absent.cgi"]
"""


def test_a_cgi_program_against_servers(suite, port):
    baseline = run_original(suite(SIDES + SESSIONS), encoded({"book.cgi": GUESTBOOK_CGI}))
    right = compare_port(baseline, folder := port({"server.py": GUESTBOOK_SERVER}))
    assert [case.status for case in right.cases] == ["matched", "matched", "discarded"], right.lines()
    assert right.requests == {"matched": 5, "differs": 0, "discarded": 1}
    assert "no such page" in right.cases[0].discarded_requests["request 4 (GET /book.cgi/x)"]

    def faults(old, new):
        results = compare_port(baseline, folder, {"server.py": GUESTBOOK_SERVER.replace(old, new).encode()})
        return {f"{case.name}: {part}": how for case in results.differing for part, how in case.differences.items()}

    assert list(faults("; HttpOnly", "")) == ["sign: request 2 (POST /book.cgi)"]
    assert list(faults('.get("who"', '.get("whom"')) == ["sign: request 3 (GET /book.cgi)"]
    assert list(faults("return self.answer(403, {})", "pass"))[::2] == [
        "forged: request 1 (POST /book.cgi)",
        "forged: file book.txt",
    ]
    assert "KeyError: 'name'" in faults('print(form["who"]', 'print(form["name"]')["sign: request 2 (POST /book.cgi)"]
    assert "No module named 'secretz'" in faults("secrets\n", "secretz\n")["sign: run"]


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("<A HREF='?a=1&amp;b=2' class=x>it&#39;s</A><BR/>", '<a class="x" href="?a=1&b=2">it\'s</a>\n<br>', True),
        ("<ul>\n  <li>a  b</li>\n</ul><!-- note -->", "<ul><li>a\nb</li></ul>", True),
        ("<b>a</b> <b>b</b>", "<b>a</b><b>b</b>", False),
        ("&lt;script&gt;x&lt;/script&gt;", "<script>x</script>", False),
        ("&amp;lt;", "&lt;", False),
        ("<pre>a  b</pre>", "<pre>a b</pre>", False),
        ("a&nbsp;b", "a b", False),
        ("<input checked>", "<input>", False),
    ],
)
def test_pages_are_the_same_when_a_browser_reads_them_alike(one, other, same):
    assert (page_text(one) == page_text(other)) == same


def test_a_browsers_archive_gives_a_session_without_its_cookies_or_other_hosts(suite):
    headers = [{"name": "cookie", "value": "a=1"}, {"name": "content-type", "value": "text/plain"}]
    requests = [
        {"method": "POST", "url": "https://shop.test/a?b=1", "headers": headers, "postData": {"text": "hi"}},
        {"method": "GET", "url": "https://cdn.test/x.js"},
    ]
    archive = json.dumps({"log": {"entries": [{"request": each} for each in requests]}})
    [request] = suite("[[session]]\nhar = 'visit.har'", {"visit.har": archive}).suite.cases[0].requests
    assert vars(request) == {
        "method": "POST",
        "path": "/a?b=1",
        "body": "hi",
        "headers": {"Content-Type": "text/plain"},
    }


def test_a_visit_is_recorded_and_replays(make_kb, suite, port):
    kb, cases = make_kb({"book.cgi": GUESTBOOK_CGI}), suite(f"# mine{SIDES}")
    command = [sys.executable, "-m", "codeken.app.cli", "record", cases.path, "--run-code", "--kb", kb.directory]
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as recorder:
        try:
            address = re.search(r"http://\S+/", recorder.stderr.readline())[0] + "book.cgi"
            browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
            token = re.search(rb"value=(\d+)", browser.open(address).read())[1]
            assert b"ada" in browser.open(address, b"who=ada&token=" + token).read()
        finally:
            recorder.send_signal(signal.SIGINT)
    assert recorder.returncode == 0
    assert cases.path.read_text().startswith("# mine\n") and 'form = { who = "ada"' in cases.path.read_text()
    baseline = run_original(read_suite(cases.path), kb.snapshot())
    assert compare_port(baseline, port({"server.py": GUESTBOOK_SERVER})).requests["matched"] == 3
