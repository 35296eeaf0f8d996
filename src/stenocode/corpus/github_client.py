"""Requests to GitHub's REST API that wait out rate limits and passing faults."""

import time
from collections.abc import Iterator
from itertools import count
from typing import Any

import requests
from github import Auth, Github, GithubException

from stenocode import progress
from stenocode.errors import StenoError, Unreachable
from stenocode.repos import credentials, identity

PAGE = 100
_LIMIT_ATTEMPTS = 6
_FAULT_ATTEMPTS = 3
_LONGEST_WAIT_SECONDS = 3700  # The primary limit is reset every hour.


class Refused(StenoError):
    """GitHub will not give this one thing. Other requests may still work."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"{status} {message}".strip())
        self.status = status


def _message(error: GithubException) -> str:
    data = error.data if isinstance(error.data, dict) else {}
    details = [item["message"] for item in data.get("errors") or () if isinstance(item, dict) and "message" in item]
    return credentials.scrub(" ".join(str((details or [data.get("message", "")])[0]).split())).rstrip(".")[:200]


def _rate_limit_wait(error: GithubException, attempt: int) -> float | None:
    """Seconds to wait by GitHub's documented rules, or None if this is no rate limit. Both kinds use 403 and 429."""
    headers = {name.lower(): str(value) for name, value in (error.headers or {}).items()}
    if error.status not in (403, 429):
        return None
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        # Our clock may be ahead of GitHub's, so the least wait grows.
        return max(int(headers["x-ratelimit-reset"]) - time.time() + 1, 2.0**attempt)
    return 60 * 2.0**attempt if error.status == 429 or "rate limit" in _message(error).lower() else None


class Client:
    """PyGithub's requester gives plain JSON, so reading a field never costs a hidden request."""

    def __init__(self) -> None:
        self.api = identity.github_api()
        if not self.api.startswith(("https://", "http://")):
            raise StenoError("GITHUB_API_URL is not a URL; set it to one such as https://HOST/api/v3.")
        token = credentials.github_token()
        self.signed_in = token is not None
        # Requests go one at a time, and this pause keeps them under the secondary limit of 900 a minute.
        github = Github(
            base_url=self.api, auth=Auth.Token(token) if token else None, retry=None, seconds_between_requests=0.07
        )
        self._requester = github.requester

    def get(self, path: str, **parameters: Any) -> Any:
        limits = faults = 0
        while True:
            try:
                return self._requester.requestJsonAndCheck("GET", path, parameters or None)[1]
            except GithubException as error:
                if (seconds := _rate_limit_wait(error, limits)) is not None:
                    self._wait(seconds, limits := limits + 1)
                    continue
                if error.status == 401:
                    raise StenoError(f"{self.api} asks for a valid token; set GITHUB_TOKEN to one.") from None
                if error.status < 500:
                    raise Refused(error.status, _message(error)) from None
                failure: StenoError = Refused(error.status, "server error")
            except (requests.RequestException, ValueError, RuntimeError) as error:
                # Only the kind is named, since the message may quote a header.
                step = "check your connection and GITHUB_API_URL"
                failure = Unreachable(f"Cannot reach {self.api} ({type(error).__name__}); {step}.")
            if (faults := faults + 1) >= _FAULT_ATTEMPTS:
                raise failure
            time.sleep(faults**2 / 2)

    def _wait(self, seconds: float, attempt: int) -> None:
        hint = "" if self.signed_in else ", or set GITHUB_TOKEN for a higher one"
        if seconds > _LONGEST_WAIT_SECONDS or attempt > _LIMIT_ATTEMPTS:
            raise StenoError(f"GitHub's rate limit is not lifting; try again later{hint}.")
        progress.say(f"GitHub's rate limit is reached; waiting {seconds:.0f} s for it{hint}.")
        time.sleep(seconds)

    def pages(self, path: str, under: str | None = None, **parameters: Any) -> Iterator[dict[str, Any]]:
        """The items of a list, which some answers hold `under` a key."""
        for page in count(1):
            items = self.get(path, **parameters, per_page=PAGE, page=page)
            items = items.get(under) if isinstance(items, dict) else items
            if not isinstance(items, list):
                raise StenoError(f"{self.api} does not answer like GitHub's API; check GITHUB_API_URL.")
            yield from items
            if len(items) < PAGE:
                return
