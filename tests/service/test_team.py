"""The commands and variables of infra/compose.yaml, run as plain processes on loopback with a real PostgreSQL."""

import glob
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
import requests
import yaml

from benchmarks import servers
from benchmarks.servers import answers, running, until
from stenocode.bundles import local_models, naming

INFRA = Path(__file__).parents[2] / "infra"
INITDB = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)
ROWS = [{"task": "complete", "language": "python", "before": "x = feed_the_o"}, {"task": "expand", "line": "r x"}]


@pytest.fixture
def ports():
    return {str(port): str(servers.free_port()) for port in (5432, 4200, 5000, 4210)}


@pytest.fixture
def postgres(ports):
    if not INITDB:
        pytest.skip("PostgreSQL is not installed")
    tools, user = Path(INITDB).resolve().parent, {"user": "nobody"} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        init = [INITDB, "-D", "data", "-U", "steno", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(init, cwd=folder, check=True, capture_output=True, **user)
        address = ["-h", "127.0.0.1", "-p", ports["5432"]]
        with running([tools / "postgres", "-D", "data", "-F", "-k", folder, *address], Path(folder, "log"), **user):
            create = [tools / "psql", *address, "-U", "steno", "-d", "postgres", "-f", INFRA / "databases.sql"]
            until(lambda: subprocess.run(create, capture_output=True).returncode == 0, 60)
            yield


def service(name, ports, folder):
    """Its command and variables, with loopback and folders of our own in place of the containers' own."""

    def localized(text):
        text = text.replace("${MLFLOW_HOST:-localhost}", "mlflow.team.example")
        text = re.sub(r"\$\{\w+:-([^}]*)\}", r"\1", re.sub(r"\$\{\w+:\?\}", "a-test-password", text))
        text = re.sub(r"(?:postgres|prefect|mlflow):(?=\d)", "127.0.0.1:", text).replace("0.0.0.0", "127.0.0.1")
        text = re.sub(r"\b(?:5432|4200|5000|4210)\b", lambda port: ports[port[0]], text)
        return re.sub(r"/config/|/data/", lambda place: f"{folder}{place[0]}", text)

    described = yaml.safe_load((INFRA / "compose.yaml").read_text())["services"][name]
    environment = {key: localized(value) for key, value in described["environment"].items()}
    environment |= {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "PREFECT_HOME": str(folder)}
    return shlex.split(localized(described["command"])), environment


def test_a_push_reaches_a_laptop_and_a_scoring_server(postgres, ports, model_home, tmp_path, monkeypatch):
    monkeypatch.delenv("PREFECT_API_URL", raising=False)
    (shop := tmp_path / "shop").mkdir()
    servers.commit(shop, "feed_the_okapi")
    shutil.copytree(INFRA, tmp_path / "config", ignore=shutil.ignore_patterns("vscode"))
    settings = f'repositories = ["{shop.as_uri()}"]\n[server]\nwebhook_port = {ports["4210"]}\nquiet_seconds = 0'
    (tmp_path / "config/steno.toml").write_text(settings)
    prefect, mlflow = f"http://127.0.0.1:{ports['4200']}/api", f"http://127.0.0.1:{ports['5000']}"

    def ask(path, body=None):
        return requests.post(f"{prefect}/{path}", json=body or {}, auth=("steno", "a-test-password"), timeout=60).json()

    with ExitStack() as stack:

        def start(name, ready):
            command, environment = service(name, ports, tmp_path)
            process = stack.enter_context(running(command, log := tmp_path / f"{name}.log", environment))
            until(lambda: process.poll() is not None or ready(), every=1)
            assert process.poll() is None, log.read_text()

        start("mlflow", lambda: answers(f"{mlflow}/health"))
        login = {k: v for k, v in service("worker", ports, tmp_path)[1].items() if k.startswith(("MLFLOW", "PATH"))}
        share = (
            "from stenocode.bundles import local_models as m; from stenocode.registry import versions as v; "
            "v.promote('steno-base', v.register('steno-base', m.find()))"
        )
        subprocess.run([sys.executable, "-c", share], env=os.environ | login, check=True)
        start("prefect", lambda: answers(f"{prefect}/health"))
        start("worker", lambda: len(ask("deployments/filter")) == 6)
        start("webhook", lambda: answers(f"http://127.0.0.1:{ports['4210']}/health"))
        assert requests.post(f"{prefect}/flows/filter", timeout=60).status_code == 401
        assert requests.get(f"{mlflow}/api/2.0/mlflow/registered-models/search", timeout=60).status_code == 401

        for page, status in (("https://mlflow.team.example", 200), ("https://other.example", 403)):
            headers, admin = {"Host": "mlflow.team.example", "Origin": page}, ("admin", "a-test-password")
            search = f"{mlflow}/ajax-api/2.0/mlflow/runs/search"
            reply = requests.post(search, json={"experiment_ids": ["0"]}, headers=headers, auth=admin, timeout=60)
            assert reply.status_code == status

        servers.deliver(ports["4210"], servers.push_payload(shop.as_uri()), "a-test-password").raise_for_status()
        ended = {"flows": {"name": {"any_": ["refresh"]}}, "flow_runs": {"end_time": {"is_null_": False}}}
        assert until(lambda: ask("flow_runs/filter", ended), every=1)[0]["state_type"] == "COMPLETED", (
            tmp_path / "worker.log"
        ).read_text()
        summary = [each["data"] for each in ask("artifacts/filter") if "version 1" in each["data"]]
        assert f"localhost:{ports['5000']}/#/experiments/" in summary[0]

        laptop = os.environ | login | {"STENO_HOME": str(tmp_path / "lap%20top?")}
        proxied = laptop | {"ALL_PROXY": "socks5://127.0.0.1:9"}  # A closed port.
        pulled = subprocess.run(
            [*servers.STENO, "models", "pull", "--json"], env=proxied, cwd=shop, capture_output=True
        )
        assert [row["name"] for row in json.loads(pulled.stdout)] == [naming.BASE, local_models.name_for(shop)], (
            pulled.stderr
        )

        port, model = servers.free_port(), f"models:/{local_models.name_for(shop)}@champion"
        command = ["mlflow", "models", "serve", "-m", model, "-p", port, "--env-manager", "local"]
        scoring = stack.enter_context(running(command, log := tmp_path / "scoring.log", laptop))
        until(lambda: scoring.poll() is not None or answers(f"http://127.0.0.1:{port}/ping"), every=1)
        for body in ({"inputs": ROWS}, {"dataframe_records": ROWS}):
            reply = requests.post(f"http://127.0.0.1:{port}/invocations", json=body, timeout=60)
            assert reply.ok, reply.text + log.read_text()
            assert "feed_the_okapi" in [each["text"] for each in reply.json()["predictions"][0]]
