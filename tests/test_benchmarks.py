import subprocess
import sys
from pathlib import Path


def test_every_benchmark_and_tool_finds_what_it_imports():
    root = Path(__file__).parent.parent
    names = [
        f"{folder}.{path.stem}" for folder in ("benchmarks", "tools") for path in (root / folder).glob("[a-z]*.py")
    ]
    names.append("benchmarks.editors.__main__")
    done = subprocess.run(
        [sys.executable, "-c", f"import {', '.join(names)}"], cwd=root, capture_output=True, text=True
    )
    assert len(names) > 5 and done.returncode == 0, done.stderr
