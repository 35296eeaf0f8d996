"""The config file, the git hooks and the doctor."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.servers import commit, git, until
from stenocode import StenoError, config
from stenocode.cli.main import main
from stenocode.service import hooks

EXAMPLE = Path(__file__).parents[2] / "infra" / "steno.toml"


def test_the_example_has_the_defaults_and_its_comments_are_valid(steno_home):
    (steno_home / "steno.toml").write_text(text := EXAMPLE.read_text())
    assert config.load() == config.Config()
    head, table, tail = text.partition("# [base]")
    (steno_home / "steno.toml").write_text(head + (table + tail).replace("# [", "[").replace("\n# ", "\n"))
    assert config.load().base.crawl.owners == ("your-org",)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_sources_are_relative_to_the_file_and_lose_their_tokens(steno_home, monkeypatch, encoding):
    monkeypatch.setenv("STENO_URL_CREDENTIALS", "")
    text = 'repositories = ["café", "https://me:token@example.com/a.git"]\r\n'
    (steno_home / "steno.toml").write_bytes(text.encode(encoding))
    assert config.load().repositories == [str(steno_home / "café"), "https://example.com/a.git"]


def test_a_tilde_that_names_no_user_is_part_of_a_folders_name(steno_home):
    text = 'repositories = ["~no-such-user/app"]\n[base]\nsources = ["a"]\nbackbone = "~no-such-user"'
    (steno_home / "steno.toml").write_text(text)
    (steno_home / "~no-such-user").mkdir()
    assert config.load().repositories == [str(steno_home / "~no-such-user/app")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("repos = []", "repos is wrong .there is no such setting"),
        ('[gates]\nschedule = "daily"', "gates.schedule .* not a cron expression"),
        ('[gates]\nschedule = "0 0 3 * * *"', "not a cron expression of five fields"),
        ("[base]\nlimit = 3", "needs sources"),
        ('[base]\nsources = ["a"]\nbackbone = "scratch"\nbudget = 0', "budget above 0"),
        ("keep = ", "not valid TOML"),
        ("format = 2\nnovelty = 1", "newer Stenocode"),
    ],
)
def test_a_mistake_is_named(steno_home, text, message):
    (steno_home / "steno.toml").write_text(text)
    with pytest.raises(StenoError, match=message):
        config.load()


@pytest.mark.parametrize(("host", "variable"), [("webhook", "STENO_WEBHOOK_SECRET"), ("prefect", "AUTH_STRING")])
def test_listening_elsewhere_needs_credentials(steno_home, monkeypatch, host, variable):
    monkeypatch.delenv("PREFECT_API_URL", raising=False)
    (steno_home / "steno.toml").write_text(f'[server]\nwebhook_port = 0\n{host}_host = "0.0.0.0"')
    done = subprocess.run([sys.executable, "-m", "stenocode", "serve"], capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and variable in done.stderr


@pytest.mark.parametrize(
    "theirs", [None, "#!/bin/sh -e\ntouch theirs\nexit 0\n", f"#!{sys.executable}\nopen('theirs', 'w')\n"]
)
def test_the_users_hook_still_runs_and_comes_back_as_it_was(tmp_path, theirs):
    commit(tmp_path, "first")
    hook, stand_in = tmp_path / ".git/hooks/post-commit", tmp_path / "a python"
    for path, text in {hook: theirs, stand_in: '#!/bin/sh\necho "$@" >> ours\n'}.items():
        if text:
            path.write_text(text)
            path.chmod(0o755)
    for _ in range(2):
        hooks.install(tmp_path)
    git(tmp_path, "config", "steno.python", stand_in)
    commit(tmp_path, "second")
    ours = until(lambda: (tmp_path / "ours").exists() and (tmp_path / "ours").read_text(), 20, 0.05)
    assert ours == "-P -m stenocode hook run\n" and (tmp_path / "theirs").exists() == bool(theirs)
    assert hooks.state(tmp_path) == "installed"
    hooks.uninstall(tmp_path)
    assert (hook.read_text() if hook.exists() else None) == theirs and hooks.state(tmp_path) == "absent"


def test_hooks_go_where_git_looks(tmp_path):
    with pytest.raises(StenoError, match="not a git repository"):
        hooks.install(tmp_path)
    git(tmp_path, "init", "--bare", "bare")
    assert hooks.install(tmp_path / "bare") == [tmp_path / "bare/hooks/post-receive"]
    git(tmp_path, "init", "work")
    git(tmp_path / "work", "config", "core.hooksPath", "tools")
    (tmp_path / "work/sub").mkdir()
    assert hooks.install(tmp_path / "work/sub")[0] == tmp_path / "work/tools/post-commit"


def test_the_doctor_names_what_is_wrong(model_home, monkeypatch, capsys):
    monkeypatch.setenv("PREFECT_API_URL", "")
    monkeypatch.setenv("PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED", "false")
    monkeypatch.chdir(model_home)
    assert main(["doctor"]) == 0 and "loads and answers" in capsys.readouterr().out
    (model_home / "models/steno-base/1/backbone/weights.bin").write_bytes(b"")
    (model_home / "steno.toml").write_text('repositories = ["gone"]')
    assert main(["doctor", "--json"]) == 1
    rows = json.loads(capsys.readouterr().out)
    assert [row["subject"] for row in rows if row["level"] == "problem"] == ["models", "config"]
