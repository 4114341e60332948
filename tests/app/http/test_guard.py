import pytest

from codeken.app.http.guard import MAX_BODY_BYTES, token_for
from codeken.kb import InputError

from .conftest import client_for


@pytest.mark.parametrize("host", ["localhost", "LOCALHOST:1", "127.0.0.1:8765", "[::1]:8765"])
def test_loopback_names_are_answered(client, host):
    assert client.get("/api/files", headers={"Host": host, "Origin": f"http://{host}"}).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "site.invalid"},
        {"Host": "127.0.0.1.site.invalid"},
        {"Host": "localhost@site.invalid"},
        {"Host": ""},
        {"Origin": "http://site.invalid"},
        {"Origin": "http://localhost:9999"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_other_hosts_and_origins_are_refused(client, headers):
    response = client.get("/api/files", headers=headers)
    assert (response.status_code, list(response.json())) == (403, ["error"])


def test_beyond_loopback_there_always_is_a_token():
    assert token_for("127.0.0.1", None) is None
    assert len(token_for("0.0.0.0", None)) >= 32
    assert token_for("", "") != token_for("", "")
    with pytest.raises(InputError):
        token_for("localhost", "two words")


def test_a_token_is_needed_everywhere_and_the_printed_address_signs_a_browser_in(kb):
    client = client_for(kb, token="sesame")
    for path in ("/", "/?token=wrong", "/?token=é", "/api/files", "/api/files?token=sesame", "/openapi.json"):
        assert client.get(path).status_code == 401
    assert client.get("/api/files", headers={"Authorization": "Bearer sesam"}).status_code == 401
    assert client.get("/api/files", headers={"Authorization": "Bearer sesame", "Host": "box:80"}).status_code == 200
    assert client.get("/?token=sesame").url.query == b""
    assert client.get("/api/files").status_code == 200
    assert client.get("/api/files", headers={"Origin": "http://site.invalid"}).status_code == 403


def test_what_is_oversized_is_refused_with_its_limit(client):
    refusals = {
        413: client.post("/api/chat", content=b"x" * (MAX_BODY_BYTES + 1)),
        414: client.get("/api/search", params={"query": "x" * 20_000}),
        422: client.get("/api/search", params={"query": "x" * 4_001}),
    }
    for status, response in refusals.items():
        assert response.status_code == status
        assert "000" in response.json()["error"]
    assert client.post("/api/chat", content=iter([b"x" * 100_000] * 3)).status_code == 413
    assert "budget" in client.get("/api/context", params={"query": "x", "budget": 10**9}).json()["error"]


def test_the_page_may_run_only_its_own_scripts(client):
    assert "script-src 'self';" in client.get("/").headers["Content-Security-Policy"]
