import os
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("arguments", "closed", "status"),
    [("--help", "stdout", 0), ("telemetry", "stdout", 0), ("expand x", "stderr", 1)],
)
def test_a_reader_that_has_gone_changes_nothing_but_the_output(arguments, closed, status):
    reading, writing = os.pipe()
    os.close(reading)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, closed: writing}
    buffered = {name: value for name, value in os.environ.items() if name != "PYTHONUNBUFFERED"}
    done = subprocess.run([sys.executable, "-m", "stenocode", *arguments.split()], env=buffered, **streams)
    os.close(writing)
    assert (done.returncode, done.stdout or done.stderr or b"") == (status, b"")
