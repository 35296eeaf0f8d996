"""The proxies of the environment: kept out of the way of servers on this machine, and heeded for the rest.

httpx, which Prefect and the model hub use, sets up every proxy when a client is made, and fails on any that it cannot
speak to, even for a host in `no_proxy`. Prefect makes clients in processes where none of our code has run, so only the
environment reaches them all. A `*` among other entries of `no_proxy` makes httpx skip proxies, while git and requests
take it for a host's name and go on using them.
"""

import ipaddress
import os
import urllib.request
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import urlsplit

from stenocode.errors import StenoError

_KINDS = ("http", "https", "socks5", "socks5h")  # What httpx speaks.
_NOT_FOR_HTTPX = ",*"


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _exceptions() -> str:
    return os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""


def _set(variables: Mapping[str, str | None]) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


def _is_usable(proxy: str) -> bool:
    try:
        address = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
        return address.scheme in _KINDS and address.port != 0
    except ValueError:
        return False


def _unusable() -> list[str]:
    names = ("http_proxy", "https_proxy", "all_proxy")
    return [name for name, value in os.environ.items() if name.lower() in names and value and not _is_usable(value)]


def _refusal(variable: str, server: str) -> StenoError:
    return StenoError(
        f"{server} cannot be reached through the proxy in {variable}; "
        f"give it a valid address that starts with {', '.join(f'{kind}://' for kind in _KINDS)}, or unset it."
    )


def spare_loopback(url: str) -> None:
    """A proxy would reach its own machine instead of ours, and see the password."""
    host, listed = urlsplit(url).hostname or "", _exceptions()
    if is_loopback(host) and listed != "*" and host not in listed.split(",") and urllib.request.getproxies():
        _set(dict.fromkeys(("no_proxy", "NO_PROXY"), f"{host},{listed}".removesuffix(",")))


def prepare_for_prefect(url: str) -> None:
    spare_loopback(url)
    if (listed := _exceptions()) == "*" or listed.endswith(_NOT_FOR_HTTPX):
        return
    if urllib.request.proxy_bypass_environment(urlsplit(url).hostname or ""):  # type: ignore[attr-defined]
        _set(dict.fromkeys(("no_proxy", "NO_PROXY"), listed + _NOT_FOR_HTTPX))
    elif unusable := _unusable():
        raise _refusal(unusable[0], "Prefect")


@contextmanager
def for_the_hub() -> Iterator[None]:
    """Let httpx use the proxy for HTTPS again, whatever the other variables hold."""
    unusable, chosen = _unusable(), urllib.request.getproxies_environment()
    if _exceptions() != "*" and (proxy := chosen.get("https") or chosen.get("all")) and not _is_usable(proxy):
        raise _refusal(next(name for name in unusable if os.environ[name] == proxy), "The model hub")
    # With no variable at all, the settings of macOS or Windows apply.
    listed = _exceptions().removesuffix(_NOT_FOR_HTTPX) if set(chosen) - {"no"} else ""
    changes = dict.fromkeys(unusable) | dict.fromkeys(("no_proxy", "NO_PROXY"), listed or None)
    before = {name: os.environ.get(name) for name in reversed(changes)}  # No thread sees a state that httpx fails on.
    _set(changes)
    try:
        yield
    finally:
        _set(before)
