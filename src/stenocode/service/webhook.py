"""The receiver of GitHub's push webhook. A payload only picks among the configured sources: none is taken from it."""

import asyncio
import hmac
import json
import math
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any
from urllib.parse import parse_qs

from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from stenocode.corpus import github
from stenocode.repos import identity

MOST_BYTES = 25 * 2**20  # GitHub sends no more.
PER_MINUTE, FORGERIES_PER_MINUTE = 600, 30
_USUAL_BYTES = 2**20
_READ_SECONDS = 10
_REMEMBERED = 10_000
_ASK_EVERY_SECONDS, _ANSWER_SECONDS = 600, 5  # GitHub waits 10 s for our answer.
_NOT_OURS = "Ignored: the repository is not in the config file."


class _Refusal(Exception):
    """An HTTP status and a sentence."""


class _Allowance:
    """A token bucket that holds a minute's worth."""

    def __init__(self, per_minute: int) -> None:
        self._size, self._left, self._time = per_minute, float(per_minute), time.monotonic()

    def has_one(self) -> bool:
        now = time.monotonic()
        self._left, self._time = min(self._size, self._left + (now - self._time) * self._size / 60), now
        return self._left >= 1

    def take(self) -> bool:
        if allowed := self.has_one():
            self._left -= 1
        return allowed


def signature(secret: str, body: bytes) -> str:
    return "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()


class Receiver:
    """`pushed` is called with the configured source of each push to a default branch, and must not block."""

    def __init__(self, secret: str, sources: Sequence[str], pushed: Callable[[str], None]) -> None:
        self._secret, self._pushed = secret, pushed
        self._sources = {identity.repository_id(source): source for source in sources}
        self._numbered: dict[str, str] = {}  # GitHub's numbers for the sources, which outlast a rename.
        self._asked_at = -math.inf
        self._unknown: SimpleQueue[tuple[str, Future[bool]]] = SimpleQueue()
        # Not a pool's thread, which the process would wait for at its end: a rate limit can hold this one for an hour.
        threading.Thread(target=self._look_up_unknown, daemon=True).start()
        self._deliveries: dict[str, None] = {}
        # Two allowances, so that a stranger's flood cannot use up GitHub's.
        self._signed, self._forged = _Allowance(PER_MINUTE), _Allowance(FORGERIES_PER_MINUTE)
        routes = [Route(path, self._receive, methods=["POST"]) for path in ("/", "/webhook")]
        self.app = Starlette(routes=[*routes, Route("/health", lambda _: JSONResponse({"status": "ok"}))])

    async def _receive(self, request: Request) -> JSONResponse:
        try:
            status, message = await self._act(request, await self._verified(request))
        except _Refusal as refusal:
            status, message = refusal.args
        return JSONResponse({"message": message}, status, {"Retry-After": "60"} if status == 429 else None)

    async def _read(self, request: Request) -> bytes:
        limit, body = MOST_BYTES if self._forged.has_one() else _USUAL_BYTES, bytearray()

        def check(size: int) -> None:
            if size > MOST_BYTES:
                raise _Refusal(413, f"The body is larger than {MOST_BYTES >> 20} MB.")
            if size > limit:
                raise _Refusal(429, "Too many requests had a wrong signature; large ones are refused for now.")

        check(int(request.headers.get("content-length", 0)))
        try:
            async with asyncio.timeout(_READ_SECONDS):
                async for chunk in request.stream():
                    body += chunk
                    check(len(body))
        except (TimeoutError, ClientDisconnect):
            raise _Refusal(408, f"The body did not arrive within {_READ_SECONDS} s.") from None
        return bytes(body)

    async def _verified(self, request: Request) -> bytes:
        if "origin" in request.headers:
            raise _Refusal(403, "Requests from web pages are refused.")
        given = request.headers.get("x-hub-signature-256", "")
        body = await self._read(request) if given else b""
        if not hmac.compare_digest(signature(self._secret, body).encode(), given.encode()):
            raise _Refusal(401 if self._forged.take() else 429, "The signature is wrong; check the webhook's secret.")
        if not self._signed.take():
            raise _Refusal(429, f"There were more than {PER_MINUTE} deliveries in a minute.")
        return body

    def _source(self, repository: dict[str, Any]) -> str | None:
        urls = [url for key in ("clone_url", "html_url", "ssh_url") if (url := repository.get(key))]
        ids = map(identity.normalize, urls or [f"github:{repository['full_name']}"])
        number = str(repository.get("id"))
        source = next((self._sources[id] for id in ids if id in self._sources), self._numbered.get(number))
        if source and "id" in repository:
            self._numbered[number] = source
        return source

    def _look_up_unknown(self) -> None:
        while True:
            number, answer = self._unknown.get()
            try:
                answer.set_result(self._queue_if_renamed(number))
            except Exception as error:
                answer.set_exception(error)

    def _queue_if_renamed(self, number: str) -> bool:
        """Ask GitHub for the numbers of the sources that have not pushed yet: one may have this push's."""
        if time.monotonic() - self._asked_at > _ASK_EVERY_SECONDS:
            self._asked_at, known = time.monotonic(), set(self._numbered.values())
            for id, source in self._sources.items():
                if source not in known and (found := github.current(id)):
                    self._numbered[found] = source
        if number in self._numbered:
            self._pushed(self._numbered[number])
        return number in self._numbered

    async def _act(self, request: Request, body: bytes) -> tuple[int, str]:
        if request.headers.get("x-github-event") != "push":
            return 200, "Ignored: it is not a push."
        if (delivery := request.headers.get("x-github-delivery", "")[:100]) and delivery in self._deliveries:
            return 200, "Ignored: it was delivered before."
        try:
            # GitHub's default is a form with the JSON in one field.
            push = json.loads(parse_qs(body.decode())["payload"][0] if body.startswith(b"payload=") else body)
            on_default = push["ref"] == f"refs/heads/{push['repository']['default_branch']}"
            source = self._source(push["repository"])
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return 400, "The body is not GitHub's push payload."
        if not on_default or push.get("deleted"):
            return 200, "Ignored: it is not a push to the default branch."
        if source:
            self._pushed(source)
        elif "id" not in push["repository"]:
            return 200, _NOT_OURS
        else:
            self._unknown.put((str(push["repository"]["id"]), answer := Future[bool]()))
            asking = asyncio.wrap_future(answer)
            if not (await asyncio.wait([asking], timeout=_ANSWER_SECONDS))[0]:
                return 202, "Queued, if it turns out to be a configured repository under a new name."
            if not asking.result():
                return 200, _NOT_OURS
        self._deliveries[delivery] = None
        if len(self._deliveries) > _REMEMBERED:
            del self._deliveries[next(iter(self._deliveries))]
        return 202, "Queued."
