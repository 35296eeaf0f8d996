"""Each proxy here is a closed port on loopback, and nothing connects to it."""

import os
import subprocess
import urllib.request

import httpx
import pytest
import requests

from stenocode import StenoError, proxies

LOCAL = "http://127.0.0.1:4200/api"
KINDS = ["http://", "", "socks5://", "socks5h://", "socks4://", "socks://", "http://me:secret@"]


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    monkeypatch.setattr(os, "environ", {k: v for k, v in os.environ.items() if not k.lower().endswith("_proxy")})
    monkeypatch.setattr(urllib.request, "getproxies", urllib.request.getproxies_environment)


def is_proxied_by_httpx(url):
    with httpx.Client() as client:
        return client._transport_for_url(httpx.URL(url)) is not client._transport


@pytest.mark.parametrize("variable", ["ALL_PROXY", "http_proxy", "HTTPS_PROXY"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_local_prefect_is_reached_directly_and_github_through_the_proxy(variable, kind):
    os.environ |= {variable: f"{kind}127.0.0.1:9", "NO_PROXY": "[::1],fd00::/8,.corp.example"}
    proxies.prepare_for_prefect(LOCAL)
    before = dict(os.environ)
    proxies.prepare_for_prefect(LOCAL)
    assert os.environ == before and not is_proxied_by_httpx(LOCAL)
    for url, direct in ((LOCAL, True), ("https://git.corp.example", True), ("https://api.github.com", False)):
        assert requests.utils.should_bypass_proxies(url, None) == direct


def test_git_goes_on_using_the_proxy():
    os.environ["ALL_PROXY"] = "http://127.0.0.1:9"
    proxies.prepare_for_prefect(LOCAL)
    command = ["git", "ls-remote", "http://localhost:7/repository"]
    assert "port 9 " in subprocess.run(command, env=os.environ, capture_output=True, text=True).stderr


@pytest.mark.parametrize(
    "given", [{"ALL_PROXY": "socks5://127.0.0.1:9"}, {"https_proxy": "127.0.0.1:9", "all_proxy": "socks://127.0.0.1:9"}]
)
def test_the_hub_is_reached_through_the_proxy(given):
    os.environ |= given
    proxies.prepare_for_prefect(LOCAL)
    before = dict(os.environ)
    with proxies.for_the_hub():
        assert is_proxied_by_httpx("https://hub.example") and not is_proxied_by_httpx(LOCAL)
    assert os.environ == before


def test_a_proxy_that_cannot_be_used_is_named_and_not_gone_around():
    os.environ["ALL_PROXY"] = "socks4://me:secret@127.0.0.1:9"
    with pytest.raises(StenoError, match="Prefect.*ALL_PROXY") as caught:
        proxies.prepare_for_prefect("https://prefect.example/api")
    with pytest.raises(StenoError, match="hub.*ALL_PROXY"), proxies.for_the_hub():
        pass
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize("given", [{}, {"no_proxy": "*", "all_proxy": "socks://127.0.0.1:9"}])
def test_nothing_changes_where_no_proxy_applies(given):
    os.environ |= given
    before = dict(os.environ)
    proxies.prepare_for_prefect(LOCAL)
    with proxies.for_the_hub():
        assert not is_proxied_by_httpx("https://hub.example")
    assert os.environ == before
