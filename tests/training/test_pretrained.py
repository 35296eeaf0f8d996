"""Choosing a backbone, with the real client against a mock of the hub on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from huggingface_hub import constants, hf_api

from stenocode import StenoError
from stenocode.bundles.backbones import DEFAULT_BACKBONE
from stenocode.cli.main import main
from stenocode.training.backbone import pretrained
from stenocode.training.backbone.recipe import SIZES, Recipe

COMMIT = "c" * 40
CONFIG = SIZES["scratch-tiny"].config(1024)
REFUSALS = {"acme/gated": (401, "GatedRepo"), "acme/absent": (404, "RepoNotFound"), "acme/down": (418, "")}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        path = urlsplit(self.path).path
        self.server.asked.append(path)
        owner, name, kind, revision, *file = path.removeprefix("/api/models").strip("/").split("/")
        files, headers, status = self.server.files, {"X-Repo-Commit": COMMIT if revision == "main" else revision}, 200
        if refusal := REFUSALS.get(f"{owner}/{name}"):
            (status, headers["X-Error-Code"]), body = refusal, ""
        elif kind == "revision":
            body = json.dumps({"id": name, "sha": revision, "siblings": [{"rfilename": each} for each in files]})
        elif kind == "tree":
            listed = [(each, text, hashlib.sha1(text.encode()).hexdigest()) for each, text in files.items()]
            body = json.dumps([{"type": "file", "path": p, "size": len(t), "oid": oid} for p, t, oid in listed])
        elif file[0] in files:
            body = files[file[0]]
            headers["ETag"] = hashlib.sha1(body.encode()).hexdigest()
        else:
            status, headers["X-Error-Code"], body = 404, "EntryNotFound", ""
        self.send_response(status)
        for header in (headers | {"Content-Length": len(body)}).items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body.encode() if self.command == "GET" else b"")

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked = []
        server.files = {"config.json": json.dumps(CONFIG), "tokenizer.json": "{}", "model.safetensors": "weights"}
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(hf_api.api, "endpoint", address)
        template = address + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_model_is_downloaded_once_and_the_default_at_its_pinned_revision(hub):
    assert (pretrained.locate("acme/good") / "model.safetensors").read_text() == "weights"
    hub.asked.clear()
    revision = pretrained.locate(DEFAULT_BACKBONE).name
    assert revision != COMMIT and hub.asked and all(revision in path for path in hub.asked)
    hub.asked.clear()
    assert [pretrained.locate(name).name for name in ("acme/good", DEFAULT_BACKBONE)] == [COMMIT, revision]
    assert not hub.asked


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("acme/gated", "is gated; accept its terms.*HF_TOKEN"),
        ("acme/absent", "no such model"),
        ("./not/a/folder", "is no folder"),
        ("acme/down", r"could not be downloaded \(418\)"),
    ],
)
def test_the_hubs_refusals_are_told_apart(hub, name, cause):
    with pytest.raises(StenoError, match=cause):
        pretrained.locate(name)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"model_type": "gpt2"}, "of type 'gpt2'"),
        ({"architectures": ["LlamaForSequenceClassification"]}, "does not predict text"),
        ({"hidden_size": 48}, "head size of 24"),
        ({"head_dim": 8}, "head size of 8"),
        ({"num_key_value_heads": 3}, "num_key_value_heads"),
        ({"hidden_act": "gelu"}, "activation 'gelu'"),
        ({"rope_scaling": {"type": "yarn"}}, "'yarn' position scaling"),
        ({"rope_parameters": {"partial_rotary_factor": 0.5}}, "partial_rotary_factor"),
        ({"model_type": "mistral", "sliding_window": 128}, "sliding window of 128"),
        ({"quantization_config": {"bits": 4}}, "is quantized"),
        ({"vocab_size": None}, "no valid vocab_size"),
        ({"num_hidden_layers": 10**9}, "GB of memory"),
        ({"rope_scaling": "yes"}, "is damaged"),
    ],
)
def test_an_unusable_model_is_refused_before_its_weights_are_downloaded(hub, changes, cause):
    hub.files["config.json"] = json.dumps(CONFIG | changes)
    with pytest.raises(StenoError, match=cause):
        pretrained.locate("acme/odd")
    assert {path.rpartition("/")[2] for path in hub.asked} == {"config.json"}


def test_a_model_with_no_fast_tokenizer_is_refused_before_its_weights_too(hub):
    del hub.files["tokenizer.json"]
    with pytest.raises(StenoError, match="has no tokenizer.json"):
        pretrained.locate("acme/old")
    assert not any("safetensors" in path for path in hub.asked)


def test_a_download_that_lacks_a_shard_is_finished(hub):
    del hub.files["model.safetensors"]
    hub.files |= {f"model-0000{number}-of-00002.safetensors": f"shard {number}" for number in (1, 2)}
    (shard := pretrained.locate("acme/large") / "model-00002-of-00002.safetensors").unlink()
    assert pretrained.locate("acme/large") == shard.parent and shard.exists()


def test_a_teacher_needs_no_head_size_that_can_be_served(hub):
    hub.files["config.json"] = json.dumps(CONFIG | {"hidden_size": 48})
    pretrained.vet(Recipe("scratch", minutes=1, teacher="acme/odd"))
    with pytest.raises(StenoError, match="head size"):
        pretrained.vet(Recipe("acme/odd"))


def test_train_refuses_before_it_reads_any_code(hub, steno_home, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("stenocode.orchestration.prepare", lambda: None)
    assert main(["train", str(tmp_path), "--backbone", "acme/gated"]) == 1
    assert "is gated" in capsys.readouterr().err and not (steno_home / "corpus").exists()
