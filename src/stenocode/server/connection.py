"""A blocking JSON-RPC connection to a language server process, for the scripted editor."""

import json
import queue
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from stenocode.errors import StenoError


class Connection:
    def __init__(
        self, command: Sequence[str], env: Mapping[str, str], heard: Callable[[str, Any], Any], timeout: float
    ) -> None:
        """`heard(method, params)` gets the server's own messages, and its result answers those that are requests."""
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=env)
        self._heard, self._timeout = heard, timeout
        self._inbox: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._responses: dict[int, dict[str, Any]] = {}
        self._count = 0
        threading.Thread(target=self._read, daemon=True).start()

    def write(self, body: bytes) -> None:
        assert self.process.stdin
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()

    def notify(self, method: str, params: Any = None) -> None:
        self._send(method=method, params=params)

    def ask(self, method: str, params: Any = None) -> int:
        """Send a request without waiting, and return its number."""
        self._count += 1
        self._send(id=self._count, method=method, params=params)
        return self._count

    def answer(self, number: int) -> Any:
        self.until(lambda: number in self._responses)
        response = self._responses.pop(number)
        if error := response.get("error"):
            raise StenoError(f"The language server refused a request: {error['message']} ({error['code']})")
        return response.get("result")

    def request(self, method: str, params: Any = None) -> Any:
        return self.answer(self.ask(method, params))

    def until(self, condition: Callable[[], object]) -> None:
        """Take the server's messages until the condition holds."""
        while not condition():
            try:
                message = self._inbox.get(timeout=self._timeout)
            except queue.Empty:
                raise StenoError(f"The language server said nothing for {self._timeout:g} seconds.") from None
            if message is None:
                self._inbox.put(None)
                raise StenoError("The language server has stopped; its messages are above.")
            if "method" not in message:
                self._responses[message["id"]] = message
                continue
            result = self._heard(message["method"], message.get("params"))
            if "id" in message:
                self._send(id=message["id"], result=result)

    def close(self) -> None:
        try:
            if self.process.poll() is None:
                self.request("shutdown")
                self.notify("exit")
                self.process.wait(self._timeout)
        finally:
            self.process.kill()
            self.process.wait()

    def _send(self, **message: Any) -> None:
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def _read(self) -> None:
        assert self.process.stdout
        size = 0
        with self.process.stdout as stream:
            while line := stream.readline():
                if line.lower().startswith(b"content-length:"):
                    size = int(line.partition(b":")[2])
                elif not line.strip():
                    self._inbox.put(json.loads(stream.read(size)))
        self._inbox.put(None)
