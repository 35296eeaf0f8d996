"""Trying a bundle in a clean process, where nothing of the run that built it can help, and a crash does no harm."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from stenocode.bundles import naming
from stenocode.engine.engine import Engine, Switches
from stenocode.errors import StenoError
from stenocode.gates.gate import Gate
from stenocode.languages import LANGUAGES

_SECONDS = 300


class Unusable(StenoError):
    """A bundle that is damaged or gives no answers."""


class TooNew(Unusable):
    """A bundle of a later format."""


class TooSlow(Unusable):
    """It may be the machine that is at fault."""


def _try_out(name: str, folder: Path) -> None:
    if name == naming.GATES:
        Gate.load(folder)
        return

    engine, above = Engine(folder, Switches(cascade=False)), "total = 1\n"  # The backbone has to answer too.
    answers = [engine.complete(f"{above}x = to", language) for language in LANGUAGES]
    answers.append(engine.expand("x = to", "python", above, mode="shorthand"))
    if not engine.model.rankers.are_of_format_1:
        answers.append(engine.expand("x=len(to", "python", above, mode="free"))
    engine.suggest(f"{above}x = to", "python")
    if not all(found and all(0 <= each.probability <= 1 for each in found) for found in answers):
        raise StenoError("It gives no usable answers")


def require(name: str, folder: Path, title: str) -> None:
    """Raise Unusable unless the bundle loads and answers as the named model."""
    command = [sys.executable, "-P", "-m", "stenocode.registry.checkup", name, str(folder.resolve())]
    with tempfile.TemporaryDirectory(prefix="steno-check-") as empty:
        try:
            done = subprocess.run(
                command, env=os.environ | {"STENO_HOME": empty}, capture_output=True, text=True, timeout=_SECONDS
            )
        except subprocess.TimeoutExpired:
            raise TooSlow(f"{title} gave no answer within {_SECONDS} s; run again on a quieter machine.") from None
    if done.returncode:
        said = " ".join(done.stdout.replace(f" in {folder.resolve()}", "").split())
        cause, _, advice = said.rpartition("; ") if "; " in said else (said, "", "")
        if advice.startswith("upgrade"):
            raise TooNew(f"{title} has a newer format; upgrade Stenocode to use it.")
        cause = cause or f"loading it ended with status {done.returncode}"
        raise Unusable(f"{title} cannot be used ({cause}); build it again, or choose another version.")


if __name__ == "__main__":
    try:
        _try_out(sys.argv[1], Path(sys.argv[2]))
    except Exception as error:
        print(str(error) or type(error).__name__)
        raise SystemExit(1) from None
