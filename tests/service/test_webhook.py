import http.client
import threading
from contextlib import contextmanager
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
import uvicorn

from benchmarks.servers import SECRET, deliver, push_payload, until
from stenocode import StenoError, processes
from stenocode.corpus import github_client
from stenocode.service import bursts, webhook
from tests.corpus.fake_github import FakeGitHub

SHOP = "https://github.com/Acme/Shop.git"


@pytest.fixture
def receiver(monkeypatch):
    monkeypatch.setattr(webhook, "PER_MINUTE", 20)
    monkeypatch.setattr(webhook, "FORGERIES_PER_MINUTE", 3)
    monkeypatch.setattr(webhook, "time", SimpleNamespace(monotonic=lambda: 0.0))  # No allowance fills up again.
    pushed = []
    with listening(webhook.Receiver(SECRET, ["github:acme/shop"], pushed.append)) as port:
        yield port, pushed


@contextmanager
def listening(receiver):
    server, listener = uvicorn.Server(uvicorn.Config(receiver.app, log_level="error")), processes.listen("127.0.0.1", 0)
    serving = threading.Thread(target=server.run, args=([listener],), daemon=True)
    serving.start()
    yield listener.getsockname()[1]
    server.should_exit = True
    serving.join(60)
    assert not serving.is_alive()


def test_the_signature_is_githubs():
    assert webhook.signature("It's a Secret to Everybody", b"Hello, World!").startswith("sha256=757107ea0eb2")


def test_a_push_counts_once_as_json_or_as_a_form(receiver):
    port, pushed = receiver
    assert [deliver(port, push_payload(SHOP), X_GitHub_Delivery="1").status_code for _ in range(2)] == [202, 200]
    assert deliver(port, urlencode({"payload": push_payload(SHOP)}).encode()).status_code == 202
    assert pushed == ["github:acme/shop"] * 2


def test_a_renamed_repository_is_still_the_configured_one(tmp_path, monkeypatch):
    with FakeGitHub(tmp_path) as github:
        monkeypatch.setenv("GITHUB_API_URL", f"{github.url}/api/v3")
        monkeypatch.setattr(webhook, "_ANSWER_SECONDS", 300)
        for name in ("acme/shop", "acme/tool", "acme/stranger"):
            github.add(name, {"a.py": ""})
        github.rename("acme/shop", "globex/store")
        pushed = []
        with listening(webhook.Receiver(SECRET, ["github:acme/shop", "github:acme/tool"], pushed.append)) as port:

            def push(name):
                return deliver(
                    port, push_payload("", repository=github.repositories[name] | {"default_branch": "main"})
                )

            assert [push(name).status_code for name in ("globex/store", "acme/stranger")] == [202, 200]
            asked = len(github.requests)
            github.rename("acme/tool", "acme/gadget")
            assert push("acme/gadget").status_code == 202 and len(github.requests) == asked
        assert pushed == ["github:acme/shop", "github:acme/tool"]
        github.shutdown()


def test_the_receiver_stops_while_it_waits_out_githubs_rate_limit(tmp_path, monkeypatch):
    waiting, lifted, pushed = threading.Event(), threading.Event(), []
    monkeypatch.setattr(github_client, "time", SimpleNamespace(sleep=lambda _: (waiting.set(), lifted.wait(300))))
    monkeypatch.setattr(webhook, "_ANSWER_SECONDS", 0)
    with FakeGitHub(tmp_path) as github:
        monkeypatch.setenv("GITHUB_API_URL", f"{github.url}/api/v3")
        github.add("acme/shop", {"a.py": ""})
        github.rename("acme/shop", "acme/store")
        github.faults = [(429, {"Retry-After": 3000}, "")]
        body = push_payload("", repository=github.repositories["acme/store"] | {"default_branch": "main"})
        try:
            with listening(webhook.Receiver(SECRET, ["github:acme/shop"], pushed.append)) as port:
                assert deliver(port, body).status_code == 202 and waiting.wait(120)
        finally:
            lifted.set()
        assert until(lambda: pushed) == ["github:acme/shop"]
        github.shutdown()


def test_nothing_else_starts_a_run(receiver):
    port, pushed = receiver
    cases = [
        (200, push_payload(SHOP, ref="refs/heads/topic"), {}),
        (200, push_payload(SHOP, ref="refs/tags/main"), {}),
        (200, push_payload(SHOP, deleted=True), {}),
        (200, push_payload("https://example.com/acme/shop.git"), {}),
        (200, push_payload(SHOP), {"X_GitHub_Event": "ping"}),
        (401, push_payload(SHOP), {"secret": "another"}),
        (401, push_payload(SHOP), {"X_Hub_Signature_256": ""}),
        (403, push_payload(SHOP), {"Origin": "https://example.com"}),
        *((400, body, {}) for body in (b"", b"[]", b"\xff", b"[" * 100_000, push_payload(7))),
    ]
    assert [deliver(port, body, **given).status_code for _, body, given in cases] == [case[0] for case in cases]
    assert pushed == []


def test_size_and_rate_are_limited_and_forgeries_do_not_lock_github_out(receiver):
    port, _ = receiver
    connection = http.client.HTTPConnection("127.0.0.1", port)
    connection.request("POST", "/", headers={"Content-Length": str(2**30), "X-Hub-Signature-256": "sha256=0"})
    assert connection.getresponse().status == 413
    connection.close()
    assert [deliver(port, b"{}", "wrong").status_code for _ in range(5)] == [401] * 3 + [429] * 2
    statuses = [deliver(port, push_payload(SHOP)).status_code for _ in range(30)]
    assert statuses == [202] * 20 + [429] * 10


def test_a_burst_is_announced_once_and_waits_out_a_failure(monkeypatch):
    monkeypatch.setattr(bursts, "_RETRY_SECONDS", 0)
    calls = []

    def announce(source):
        calls.append(source)
        if len(calls) == 1:
            raise StenoError("Down.")

    folded = bursts.Bursts(announce, 0.3)
    with folded._changed:  # It is one burst, however long this thread is kept waiting.
        for source in "aaaabbbb":
            folded.add(source)
    until(lambda: len(calls) >= 3, every=0.05)
    folded.add("z")  # Whatever else is waiting comes before it.
    until(lambda: "z" in calls, every=0.05)
    assert calls == ["a", "b", "a", "z"]
