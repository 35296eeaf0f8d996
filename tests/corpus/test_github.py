import contextlib
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime
from types import SimpleNamespace

import psutil
import pytest

from stenocode.corpus import github as listing
from stenocode.corpus import github_client
from stenocode.corpus.build import build
from stenocode.corpus.github_search import created_range
from stenocode.errors import StenoError
from stenocode.repos.sources import Crawl, Skipped
from tests.corpus.fake_github import TOKEN, FakeGitHub
from tests.corpus.repos import code, commit, git, project, stored, texts

ACME = Crawl(owners=("acme",))


@pytest.fixture
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(github_client, "time", SimpleNamespace(time=time.time, sleep=waited.append))
    return waited


def names(**crawl):
    return [source.name.removeprefix("github:") for source in listing.find([], Crawl(**crawl))]


def test_a_search_gets_past_the_result_cap(github):
    for index in range(1150):
        github.add(f"someone/r{index}")
    assert sorted(names(queries=("language:r",))) == sorted(github.repositories)


def test_a_limit_stops_a_large_search_early(github):
    for index in range(1150):
        github.add(f"someone/r{index}")
    assert names(queries=("language:r",), limit=150) == list(github.repositories)[:150]
    assert len(github.requests) == 2


def test_a_search_that_times_out_is_narrowed_within_the_users_own_dates(github):
    for index in range(40):
        github.add(f"someone/r{index}")
    github.slow_above = 12
    query = "language:r created:2015-01-10..2015-02-01"
    expected = [repository["full_name"] for repository in github.search(query)]
    assert len(expected) > 12
    assert set(expected) <= set(names(queries=(query,))) <= set(list(github.repositories)[7:25])


def test_results_that_stay_incomplete_are_reported(github):
    for index in range(3):
        github.add(f"someone/r{index}")
    github.slow_above = 1
    last = list(listing.find([], Crawl(queries=("x",))))[-1]
    assert isinstance(last, Skipped) and "left out some results" in last.message


@pytest.mark.parametrize(
    ("value", "low", "high"),
    [
        ("2020-02", (2020, 2, 1), (2020, 2, 29, 23, 59, 59)),
        ("2019..2020-01-05", (2019, 1, 1), (2020, 1, 5, 23, 59, 59)),
        ("<2020-01-05", (2007, 1, 1), (2020, 1, 4, 23, 59, 59)),
        ("*..2020-01-05T10:00:00+02:00", (2007, 1, 1), (2020, 1, 5, 8)),
        (">2019-12-31 created:<=2020", (2020, 1, 1), (2020, 12, 31, 23, 59, 59)),
    ],
)
def test_created_qualifiers(value, low, high):
    assert created_range(f"a created:{value} b") == ("a b", datetime(*low, tzinfo=UTC), datetime(*high, tzinfo=UTC))


def test_the_last_day_of_the_calendar_sets_no_limit_or_is_refused():
    assert created_range("a created:2020..9999-12-31")[2].year == datetime.now(UTC).year
    with pytest.raises(StenoError, match="not a date"):
        created_range("a created:>9999")


def test_only_search_results_are_limited_by_licence(github):
    for name, licence in {"mit": "MIT", "gpl": "GPL-3.0", "none": None, "other": "NOASSERTION"}.items():
        github.add(f"acme/{name}", licence=licence)
    assert names(queries=("x",)) == ["acme/mit"]
    assert len(names(queries=("x",), any_licence=True)) == len(names(owners=("acme",))) == 4


def test_a_user_sees_their_own_private_repositories(github, monkeypatch):
    github.add("me/open"), github.add("me/closed", private=True)
    assert names(owners=("me",)) == ["me/open"]
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    assert names(owners=("me",)) == ["me/open", "me/closed"]


@pytest.mark.parametrize("is_app", [False, True])
def test_private_repositories_that_were_shared_with_the_token_are_listed(github, monkeypatch, is_app):
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    shared = [f"ann/shared{number}" for number in range(120)]
    github.is_app, github.shared = is_app, ["ann/open", "anna/other", "acme/tool", *shared]
    for name in (*github.shared, "ann/unshared", "me/own"):
        github.add(name, private=name != "ann/open")
    assert names(owners=("Ann", "acme")) == ["ann/open", *shared, "acme/tool"]


@pytest.mark.parametrize("status", [403, 429])
def test_both_rate_limits_are_waited_out(github, waits, status):
    github.add("acme/one")
    github.faults = [
        (status, {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 500}, "API rate limit exceeded"),
        (status, {"Retry-After": 7}, "You have exceeded a secondary rate limit"),
        (status, {}, "You have exceeded a secondary rate limit"),
        (502, {}, "Bad Gateway"),
    ]
    assert names(owners=("acme",)) == ["acme/one"]
    assert waits == [pytest.approx(500, abs=30), 7, 240, 0.5]


def test_a_limit_that_never_lifts_is_an_error(github, waits):
    github.faults = [(429, {"Retry-After": 1}, "")] * 20
    with pytest.raises(StenoError, match="rate limit is not lifting"):
        names(owners=("acme",))


def test_listing_errors_name_their_cause(github, monkeypatch, waits, closed_address):
    with pytest.raises(StenoError, match="cannot list nobody"):
        names(owners=("nobody",))
    with pytest.raises(StenoError, match="write it as github:owner/name"):
        build(["github:../user"])
    with pytest.raises(StenoError, match="widen the query"):
        build([], Crawl(queries=("x",)))
    monkeypatch.setenv("GITHUB_TOKEN", "expired")
    with pytest.raises(StenoError, match="valid token"):
        names(owners=("acme",))
    monkeypatch.setenv("GITHUB_API_URL", f"http://{closed_address}")
    with pytest.raises(StenoError, match="Cannot reach"):
        names(owners=("acme",))


def test_bad_repositories_are_reported_and_the_rest_is_read(github):
    folder = github.add("acme/new", project("new"), licence="Apache-2.0")
    github.add("acme/empty", {}), github.add("acme/hidden", project("hidden"), private=True)
    github.renamed["acme/old"], github.blocked = "acme/new", {"acme/dmca": 451, "acme/abuse": 403}
    snapshot = build([f"github:acme/{name}" for name in ("old", "new", "empty", "hidden", "gone", "dmca", "abuse")])
    skipped = {skip.source.removeprefix("github:acme/"): skip.message for skip in snapshot.skipped}
    assert set(skipped) == {"empty", "hidden", "gone", "dmca", "abuse"}
    assert "empty repository" in skipped["empty"] and "451" in skipped["dmca"] and "GITHUB_TOKEN" in skipped["hidden"]
    assert [(r.id, r.files) for r in snapshot.repositories] == [(f"{github.url[7:]}/acme/new", 6)]
    provenance = snapshot.scan().select("licence", "commit").unique().collect().rows()
    assert provenance == [("Apache-2.0", git(folder, "rev-parse", "HEAD").strip())]


def test_a_fork_joins_its_origin_by_metadata_alone(github):
    github.add("acme/origin", project("a")), github.add("acme/a-fork", project("b"), fork_of="acme/origin")
    github.add("acme/other", project("c"))
    fork, origin, other = build([], ACME).repositories
    assert fork.family == origin.family == origin.id != other.family


@pytest.mark.parametrize("filters", [True, False])
def test_a_rerun_transfers_only_what_moved(github, corpus_home, filters):
    github.filters = filters
    moving = github.add("acme/moving", {"old.py": "deleted_later = 1\n", **project("a")})
    github.add("acme/still", project("b")), github.add("acme/removed", {"x.py": "removed_later = 1\n"})
    script = "from stenocode.corpus.build import *; build([], Crawl(owners=('acme',)))"
    subprocess.run([sys.executable, "-c", script], check=True)
    assert b"deleted_later" in stored(corpus_home)
    github.transfers.clear()
    git(moving, "branch", "-m", "trunk")
    commit(moving, {"old.py": None, "new.py": code("new")})
    del github.repositories["acme/removed"]
    snapshot = build([], ACME)
    assert set(github.transfers) == {"acme/moving"} and snapshot.read == 1
    assert set(texts(snapshot)) == {"new.py", *project("a"), *project("b")}
    assert b"deleted_later" not in stored(corpus_home) and b"removed_later" not in stored(corpus_home)
    github.transfers.clear()
    assert build([], ACME).digest == snapshot.digest and not github.transfers


def test_a_killed_run_resumes(github, corpus_home, monkeypatch):
    monkeypatch.setenv("STENO_WORKERS", "1")
    for name in "abc":
        github.add(f"acme/{name}", project(name))
    reached, killed = threading.Event(), threading.Event()
    github.before_transfer = lambda name: name == "acme/c" and (reached.set(), killed.wait(120))
    script = "from stenocode.corpus.build import *; build([], Crawl(owners=('acme',)))"
    with subprocess.Popen([sys.executable, "-c", script]) as process:
        assert reached.wait(120)
        for member in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
            with contextlib.suppress(psutil.NoSuchProcess):
                member.kill()
    assert list(corpus_home.glob("corpus/clones/*"))
    github.transfers.clear(), killed.set()
    assert build([], ACME).files == 18
    assert set(github.transfers) == {"acme/c"}
    assert not list(corpus_home.glob("corpus/clones/*"))


@pytest.mark.parametrize("login", [None, TOKEN, f"someone:{TOKEN}"])
def test_a_token_opens_a_private_repository_and_is_left_nowhere(github, tmp_path, monkeypatch, capfd, login):
    github.add("acme/private", project("a"), private=True)
    (tmp_path / "config").write_text(f"[credential]\nhelper = store --file {tmp_path / 'saved'}\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_TRACE", str(tmp_path / "trace"))
    monkeypatch.setenv("GITHUB_TOKEN", "" if login else TOKEN)
    base = github.url.replace("//", f"//{login}@") if login else github.url
    snapshot = build([f"{base}/acme/private.git", f"{base}/acme/missing.git"])
    assert snapshot.files == 6 and len(snapshot.skipped) == 1
    assert any("clone" in line for line in github.command_lines)
    assert TOKEN not in repr((snapshot, github.command_lines, capfd.readouterr()))
    assert TOKEN.encode() not in stored(tmp_path)


def test_worker_processes_fetch_private_repositories(github, monkeypatch):
    monkeypatch.setenv("STENO_WORKERS", "2")
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    for name in "abcd":
        github.add(f"acme/{name}", project(name), private=True)
    assert build([], ACME).files == 24
    assert any("loky" in line for line in github.command_lines) and TOKEN not in repr(github.command_lines)


def test_the_github_token_goes_to_no_other_host(github, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    with FakeGitHub(tmp_path / "elsewhere") as elsewhere:
        elsewhere.add("acme/x", project("a"), private=True)
        github.add("acme/x")
        github.redirects["acme/x"] = elsewhere.url
        with pytest.raises(StenoError, match="Cannot read"):
            build([f"{elsewhere.url}/acme/x.git", "github:acme/x"])
        elsewhere.shutdown()
    assert github.authorizations and not elsewhere.authorizations
