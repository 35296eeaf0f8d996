"""A bundle is one model version as a folder of JSON, NumPy and ONNX files. docs/formats.md describes it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from stenocode import storage
from stenocode.errors import StenoError

FORMAT = 2
MANIFEST = "manifest.json"
REPORT = "report.html"
WEIGHTS = "weights"  # In a base whose backbone was trained here: its Llama-format folder, to fine-tune from.


@contextmanager
def readable(folder: Path, remedy: str = "run `steno models pull`") -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # ONNX Runtime and tokenizers raise their own kinds, the latter plain Exception.
        if isinstance(error, (StenoError, MemoryError)):
            raise
        cause = f"{type(error).__name__}: {str(error)[:120]}"
        raise StenoError(f"The model in {folder} is damaged ({cause}); {remedy} to restore it.") from error


def read_manifest(folder: Path) -> dict[str, Any]:
    with readable(folder):
        manifest: dict[str, Any] = storage.read_json(folder / MANIFEST)
        if manifest["format"] > FORMAT:
            raise StenoError(f"The model in {folder} has format {manifest['format']}; upgrade Stenocode to use it.")
        for name, size in manifest["files"].items():
            if (folder / name).stat().st_size != size:
                raise ValueError(f"{name} is not the size that was stored")
        return manifest


def write_manifest(folder: Path, details: dict[str, Any]) -> None:
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and path != folder / MANIFEST)
    files = {path.relative_to(folder).as_posix(): path.stat().st_size for path in paths}
    storage.write_json(folder / MANIFEST, {**details, "format": FORMAT, "files": files})
