"""Tokens live in the environment only: not in arguments, stored URLs, flow parameters or messages."""

import json
import os
import re
import sys
from urllib.parse import unquote, urlsplit

_VARIABLE = "STENO_URL_CREDENTIALS"
# People paste passwords with "/" and "@" unescaped. A colon that no port follows shows that one has begun.
_LOGIN = re.compile(r"([a-z][a-z0-9+.-]{0,20}://)([^/:@\[]*:(?!\d+/).*|[^/]*)@(.*)", re.IGNORECASE | re.DOTALL)
_SCHEME_FORGOTTEN = re.compile(r"[^/\s]+@[\w.-]+\.[a-z]{2,}/")


def split(url: str) -> tuple[str, tuple[str, str] | None]:
    """The URL without its credentials, and those as (user, password)."""
    login = None
    if _SCHEME_FORGOTTEN.match(url) and not os.path.exists(url):
        url = f"https://{url}"
    if match := _LOGIN.fullmatch(url.strip()):
        scheme, given, rest = match.groups()
        user, colon, password = given.partition(":")
        if "ssh" in scheme.lower():
            url = f"{scheme}{user}@{rest}"
        else:
            url, login = scheme + rest, (unquote(user), unquote(password) if colon else "x-oauth-basic")
    if url.lower().startswith(("http://", "https://")):
        url = re.split("[?#]", url)[0]
    return url, login


def _held() -> dict[str, list[str]]:
    return dict(json.loads(os.environ.get(_VARIABLE) or "{}"))


def hide(source: str) -> str:
    """The source without credentials. They stay available to this process and its children."""
    url, login = split(source)
    if login:
        os.environ[_VARIABLE] = json.dumps(_held() | {url: login})
    return url


def given_with(url: str) -> tuple[str, str] | None:
    """The credentials that `hide` took out of this URL."""
    login = _held().get(url)
    return (login[0], login[1]) if login else None


def github_token() -> str | None:
    return (os.environ.get("GITHUB_TOKEN") or os.environ.get("GH_TOKEN") or "").strip() or None


def login_for(url: str, github_api: str) -> tuple[str, str] | None:
    """What to sign in with. The GitHub token goes to the configured GitHub and to no other host."""
    if login := given_with(url):
        return login
    api, target = urlsplit(github_api.lower()), urlsplit(url.lower())
    same_service = target.scheme == api.scheme and target.netloc in (api.netloc, api.netloc.removeprefix("api."))
    token = github_token()
    return ("x-access-token", token) if token and same_service else None


def scrub(message: str) -> str:
    """Text from git or a server, without any token that we hold."""
    held = [part for login in _held().values() for part in login]
    for secret in sorted(filter(None, [github_token(), *held]), key=len, reverse=True):
        if len(secret) > 3:
            message = message.replace(secret, "***")
    return re.sub(r"(?<=://)[^/\s]+@", "", message)


def leave_process_list() -> None:
    """If this command was typed with a token in a URL, start it again without, so that `ps` does not show it."""
    cleaned = [re.sub(r"(?i)^(--[\w-]+=|)(\S+)$", lambda url: url[1] + hide(url[2]), word) for word in sys.argv[1:]]
    if cleaned != sys.argv[1:] and os.name == "posix":
        os.execv(sys.executable, [sys.executable, *sys.orig_argv[1 : -len(cleaned)], *cleaned])
