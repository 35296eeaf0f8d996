"""Fetch the code that the shipped rankers are fitted on: `python -m tools.source_packages FOLDER`.

The packages are upstream archives of Debian's source packages, which keep their tests and hold all our languages.
apt fetches them, so the machine's mirror and proxy apply. It needs no root, and no code from a package is run.
"""

import argparse
import hashlib
import subprocess
import sys
import tarfile
import tempfile
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from stenocode import storage
from stenocode.errors import StenoError
from stenocode.languages import BY_EXTENSION

LIST = Path(__file__).with_suffix(".toml")
SUITE = "trixie"
KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
EXTENSIONS = {*BY_EXTENSION, ".rmd"}
STAMP = ".unpacked"


@dataclass(frozen=True)
class Package:
    language: str
    name: str
    version: str
    licence: str
    archive: str  # Its path in any Debian mirror.
    sha256: str
    leave_out: Sequence[str] = ()  # Patterns for the paths of built, generated and copied files.

    @property
    def stamp(self) -> str:
        """All that decides which files are unpacked."""
        return "\n".join([self.sha256, *sorted(EXTENSIONS), *self.leave_out])


def listed() -> list[Package]:
    return [Package(**entry) for entry in tomllib.loads(storage.read_text(LIST))["package"]]


def download(folder: Path, packages: Sequence[Package] | None = None, source: str | None = None) -> list[Path]:
    """One folder of code for each package, in the list's order. `source` is a `deb-src` line for apt."""
    packages = listed() if packages is None else packages
    if missing := [package for package in packages if not _is_whole(package, folder / package.name)]:
        with tempfile.TemporaryDirectory() as temporary:
            scratch = Path(temporary)
            options = _read_index(source or _configured_source(), scratch)
            for package in missing:
                _unpack(package, _fetch(package, options, scratch), folder / package.name)
    return [folder / package.name for package in packages]


def _is_whole(package: Package, target: Path) -> bool:
    return (target / STAMP).is_file() and storage.read_text(target / STAMP) == package.stamp


def _apt(purpose: str, *arguments: str, cwd: Path | None = None) -> str:
    try:
        done = subprocess.run(["apt-get", *arguments], cwd=cwd, capture_output=True, text=True, errors="replace")
    except FileNotFoundError:
        raise StenoError("apt-get is not installed; run this on Debian, or in a Debian container.") from None
    if done.returncode:
        errors = [line.removeprefix("E: ") for line in done.stderr.splitlines() if line.startswith("E: ")]
        cause = " ".join((errors[0] if errors else done.stderr).split()).rstrip(".")
        raise StenoError(f"Could not {purpose}: {cause}.")
    return done.stdout


def _configured_source() -> str:
    mirrors = _apt("find a Debian mirror", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").split()
    if not mirrors:
        raise StenoError("apt knows no Debian mirror; run `apt-get update`, or name one with --source.")
    return f"deb-src [signed-by={KEYRING}] {mirrors[0]} {SUITE} main"


def _read_index(source: str, scratch: Path) -> list[str]:
    """Give the options that make apt use this source alone, and leave the machine's own lists as they are."""
    (scratch / "lists" / "partial").mkdir(parents=True)
    (scratch / "sources.list").write_text(f"{source}\n", encoding="utf-8")
    options = [
        f"-oDir::Etc::SourceList={scratch / 'sources.list'}",
        "-oDir::Etc::SourceParts=-",
        f"-oDir::State::Lists={scratch / 'lists'}",
        f"-oDir::Cache={scratch}",
    ]
    _apt("read the index of source packages", *options, "--error-on=any", "update")
    return options


def _fetch(package: Package, options: list[str], scratch: Path) -> Path:
    # By name alone: Debian's own revision changes with each of its patches, while the upstream archive stays.
    command = ["source", "--only-source", "--download-only", "--tar-only", package.name]
    _apt(f"download {package.name}", *options, *command, cwd=scratch)
    archive = scratch / PurePosixPath(package.archive).name
    if not archive.is_file():
        raise StenoError(f"The mirror has another version of {package.name} than {package.version}; update the list.")
    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    if digest != package.sha256:
        raise StenoError(f"{archive.name} has the sha256 {digest}, not the listed {package.sha256}.")
    return archive


def _unpack(package: Package, archive: Path, target: Path) -> None:
    def code_only(member: tarfile.TarInfo, destination: str) -> tarfile.TarInfo | None:
        path = PurePosixPath(member.name)
        if not member.isfile() or path.suffix.lower() not in EXTENSIONS:
            return None
        name = "/".join(path.parts[1:]) or path.name  # Without the archive's top folder.
        if any(fnmatchcase(name, pattern) for pattern in package.leave_out):
            return None
        return tarfile.data_filter(member.replace(name=name), destination)

    if target.exists() and not (target / STAMP).is_file():
        raise StenoError(f"{target} was not made by this command; move it away, or choose another folder.")
    with storage.atomic(target) as partial:
        partial.mkdir()
        try:
            with tarfile.open(archive) as members:
                members.extractall(partial, filter=code_only)
        except tarfile.TarError as error:
            raise StenoError(f"Could not unpack {archive.name}: {str(error).splitlines()[0].rstrip(':')}.") from error
        storage.write_text(partial / STAMP, package.stamp)
        storage.discard(target)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Fetch the code that the shipped rankers are fitted on.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--source", help=f"a deb-src line for Debian {SUITE} (default: this machine's mirror)")
    options = parser.parse_args(arguments)
    try:
        print(*download(options.folder, source=options.source), sep="\n")
    except StenoError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
