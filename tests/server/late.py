"""The scripted server, with each of its messages 0 to 3 seconds late. The argument is the seed; 0 means no delay."""

import random
import sys
import threading
import time
from pathlib import Path
from queue import SimpleQueue

from pygls.io_ import StdoutWriter

from stenocode.engine import engine
from stenocode.server import app, transport

COMMAND = [sys.executable, str(Path(__file__).resolve())]
LATEST_SECONDS = 3


def serve(seed):
    from scripted import Scripted

    on_the_way, in_the_model = random.Random(seed), random.Random(-seed)

    class Slow(Scripted):
        def expand(self, *arguments, **named):
            time.sleep(in_the_model.uniform(0, 0.3))  # The server reads further edits meanwhile.
            return super().expand(*arguments, **named)

    class Late(StdoutWriter):
        def __init__(self, channel):
            super().__init__(channel)
            self._held = SimpleQueue()
            threading.Thread(target=self._deliver, daemon=True).start()

        def write(self, data):
            self._held.put((time.monotonic() + on_the_way.uniform(0, LATEST_SECONDS - 0.3), data))

        def _deliver(self):
            while True:
                due, data = self._held.get()
                time.sleep(max(0, due - time.monotonic()))
                super().write(data)

    engine.Engine = Slow if seed else Scripted
    if seed:
        transport.StdoutWriter = Late
    app.main()


if __name__ == "__main__":
    serve(int(sys.argv[1]))
