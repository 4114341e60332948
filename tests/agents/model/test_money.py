"""Prices, caps, the prompt cache and batches."""

import random
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from codeken.agents.convert.graph import convert_project
from codeken.agents.convert.job import Job
from codeken.agents.model import Gateway, ModelError, StoppedError, Usage
from codeken.agents.model.caller import Caller
from codeken.agents.model.connect import connect
from codeken.agents.model.cost import Price
from codeken.agents.model.gateway import CallOptions
from codeken.agents.model.providers import batches, retries
from codeken.evals.documentation.scripted import stand_in
from codeken.evals.messages_server import OVERFLOW, RATE_LIMIT, Fail, MessagesServer, Say
from tests.agents.convert import shop as perl_shop
from tests.agents.docs.shop import SHOP

MILLION = Usage(1_000_000, 1_000_000, requests=100)


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_BACKOFF_SECONDS", 0.001)
    monkeypatch.setattr(batches, "GATHER_SECONDS", 0.4)


@pytest.fixture(scope="module")
def shop(make_kb):
    return make_kb(SHOP)


@pytest.fixture
def docs(cli, shop, tmp_path):
    def run(server, *options):
        where = ("--kb", shop.directory, "-o", tmp_path / "docs")
        return cli("docs", *where, *(("--base-url", server.url) if server else ()), "--json", *options)

    return run


def test_a_price_is_found_behind_a_prefix_or_in_an_earlier_version():
    assert Price.listed("claude-sonnet-4-5", "anthropic").of(MILLION) == pytest.approx(3 + 15)
    assert Price.listed("my-gateway/claude-sonnet-4-5", "anthropic").of(MILLION) == pytest.approx(3 + 15)
    assert "at the price of claude-haiku-4-5" in str(Price.listed("claude-haiku-4-9", "anthropic").added_to(MILLION))
    assert Price.listed("scripted", "anthropic") is None
    cached = Usage(1_000_000, 0, 500_000, 100, cache_write_tokens=500_000)
    assert Price.listed("claude-sonnet-4-5", "anthropic").of(cached) == pytest.approx(0.15 + 1.875)


def test_a_plan_and_a_run_give_their_cost(docs):
    plan = docs(None, "--plan").json["usage"]
    assert plan["cost"] > 0 and docs(None, "--plan", "--batch").json["usage"]["cost"] == pytest.approx(plan["cost"] / 2)
    with MessagesServer(stand_in(24_000)) as server:
        used = docs(server, "--price", "2,10").json["usage"]
    assert used["cost"] == pytest.approx((2 * used["input_tokens"] + 10 * used["output_tokens"]) / 1e6)


def test_a_cap_that_is_too_low_or_has_no_price_sends_nothing(docs):
    with MessagesServer([]) as server:
        assert "raise --max-cost" in docs(server, "--max-cost", "0.001").json["problems"][1]["reason"]
        assert "give it with --price" in docs(server, "--max-cost", "5", "--model", "scripted").stderr
        assert [docs(server, *bad).status for bad in (["--max-cost", "nan"], ["--price", "3"])] == [2, 2]
    assert server.requests == []


@pytest.mark.parametrize(
    "message",
    ["Your credit balance is too low to access the API.", "You have reached your specified API usage limits."],
)
def test_an_empty_balance_stops_the_run_at_once(docs, message):
    with MessagesServer(lambda _: Fail(400, message, "invalid_request_error")) as server:
        result = docs(server, "--jobs", "1")
    assert len(server.requests) == 1 and "spend limit" in result.json["problems"][1]["reason"]


@pytest.mark.parametrize("seed", range(8))
def test_no_sequence_of_replies_takes_a_run_past_its_cap(seed, monkeypatch):
    monkeypatch.setattr("codeken.agents.model.providers.retries.RETRIES", 1_000)  # so that only the cap ends the run
    chance, bills, lock = random.Random(seed), [], threading.Lock()

    def reply(request):
        with lock:
            size = chance.choice([1, chance.randrange(1, 300), min(2_000, request.body["max_tokens"])])
            text = "word " * (size - 1) + "end"
            step = chance.choice(
                [
                    *(RATE_LIMIT, OVERFLOW, Fail(529), Say(text), Say(text, stop_reason="max_tokens")),
                    *(Say(text, breaks_with=way) for way in ("drop", "end", "overloaded_error")),
                    Say(text, stop_reason="refusal"),
                    Say(hidden_thinking=size, breaks_with="drop"),
                    Say(hidden_thinking=size, stop_reason="max_tokens"),
                ]
            )
            bills.extend([(request.tokens, size)] if isinstance(step, Say) else [])
            return step

    def work(number):
        with suppress(ModelError, StoppedError):
            caller.complete("Be brief.", "question " * 10 * number, 300)

    in_money = seed % 2
    with MessagesServer(reply) as server, ThreadPoolExecutor(4) as pool:
        gateway = Gateway(server.model(), price=Price.flat(1, 5), max_cost=0.015 if in_money else None)
        caller = Caller(gateway, None, max_total_tokens=None if in_money else 4_000)
        list(pool.map(work, range(1, 60)))
    read, written = map(sum, zip(*bills, strict=True))
    assert (read + 5 * written) / 1e6 <= 0.015 if in_money else read + written <= 4_000
    assert "could pass the cap" in caller.stopped and caller.usage.requests == len(bills)


def test_refusals_and_broken_streams_are_reported():
    text = "word " * 99 + "end"
    with MessagesServer([Say(text, breaks_with="drop"), Say(text, stop_reason="refusal")]) as server:
        caller = Caller(Gateway(server.model()), None)
        with pytest.raises(ModelError):
            caller.complete("s", "u", 300)
    assert (caller.usage.requests, caller.usage.output_tokens) == (2, 200)


def test_an_opening_that_requests_share_is_cached():
    context = "".join(f"sub helper_{n} {{ return {n} }}\n\n" for n in range(300))
    with MessagesServer(lambda _: "ok", caches=True) as server:
        gateway = Gateway(server.model())
        gateway.complete("Convert.", f"{context}Task 0")
        assert server.cache.share == 1
        for number in range(1, 6):
            gateway.complete("Convert.", f"{context}Task {number}")
    assert server.cache.share < 0.5 and server.requests[-1].user == f"{context}Task 5"


def test_a_conversion_costs_less_than_the_uncached_price(make_kb, tmp_path):
    job = Job("python", str(tmp_path), max_output_tokens=perl_shop.OUTPUT_TOKENS, jobs=1)
    with MessagesServer(perl_shop.model(), caches=True) as server:
        assert convert_project(make_kb(perl_shop.FILES), Gateway(server.model()), job).ok
    print(f"a conversion of {len(server.requests)} requests: {server.cache.share:.2f}")
    assert server.cache.share < 0.8


def test_a_conversion_goes_through_batches(make_kb, cli, tmp_path):
    options = ["--kb", make_kb(perl_shop.FILES).directory, "--to", "python", "-o", tmp_path, "--batch", "--json"]
    with MessagesServer(perl_shop.model()) as server:
        result = cli("convert", "Text.pm", *options, "--base-url", server.url)
    assert result.json["ok"] and sum(map(len, server.batches.values())) == len(server.requests) > 0


def test_docs_go_through_batches_at_half_the_price(docs):
    with MessagesServer(stand_in(24_000)) as server:
        result = docs(server, "--batch", "--price", "2,10")
    used = result.json["usage"]
    assert result.json["ok"] and "waiting for batch" in result.stderr
    assert sum(map(len, server.batches.values())) == len(server.requests) > len(server.batches)
    assert used["cost"] == pytest.approx((used["input_tokens"] + 5 * used["output_tokens"]) / 1e6)


def test_a_batch_is_collected_by_a_later_run_and_not_paid_for_twice(tmp_path):
    def gateway(folder):
        return Gateway(connect("scripted", server.url, "dummy-key", batch_folder=folder), is_batch=True)

    stop = threading.Event()
    with MessagesServer([lambda _: stop.set() or "Paid for.", Fail(400, "bad", "invalid_request_error")]) as server:
        server.ends_batches = False
        with pytest.raises(StoppedError):
            gateway(tmp_path / "first").complete("s", "u", options=CallOptions(stop))
        left = shutil.copytree(tmp_path / "first", tmp_path / "second")  # all that outlives a process
        later, server.ends_batches = gateway(left), True
        assert (later.complete("s", "u").text, len(server.requests)) == ("Paid for.", 1)
        with pytest.raises(ModelError, match="HTTP 400: bad"):
            later.complete("s", "u")
    assert list(left.iterdir()) == []
