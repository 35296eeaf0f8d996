import hashlib
import io
import re
import shutil
import tarfile
import threading
from dataclasses import replace
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from stenocode.errors import StenoError
from stenocode.languages import LANGUAGES
from tools.source_packages import STAMP, Package, download, listed, main

needs_apt = pytest.mark.skipif(not shutil.which("apt-get"), reason="apt fetches the packages")


def packed(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(f"top-1.0/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


class Mirror(ThreadingHTTPServer):
    """A flat apt repository on the loopback address."""

    def __init__(self, root):
        asked = self.asked = []

        class Handler(SimpleHTTPRequestHandler):
            def log_message(self, *_):
                asked.append(self.path)

        super().__init__(("127.0.0.1", 0), lambda *arguments: Handler(*arguments, directory=root))
        self.root = root
        self.source = f"deb-src [trusted=yes] http://127.0.0.1:{self.server_port}/ ./"

    def publish(self, name, content):
        archive, digest = f"{name}_1.0.orig.tar.gz", hashlib.sha256(content).hexdigest()
        (self.root / archive).write_bytes(content)
        with open(self.root / "Sources", "a") as index:
            index.write(f"Package: {name}\nBinary: {name}\nVersion: 1.0-1\nDirectory: .\n")
            index.write(f"Checksums-Sha256:\n {digest} {len(content)} {archive}\n\n")
        return Package("python", name, "1.0", "MIT", archive, digest)


@pytest.fixture
def mirror(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with Mirror(tmp_path_factory.mktemp("mirror")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def files_in(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()} - {STAMP}


@needs_apt
def test_only_code_is_unpacked(mirror, tmp_path):
    code = {"a.py", "R/b.R", "vignettes/c.Rmd", "src/d.jsx", "src/E.java"}
    package = mirror.publish("good", packed({name: name.encode() for name in [*code, "logo.png", "dist/f.js"]}))
    assert download(tmp_path, [replace(package, leave_out=["dist/*"])], mirror.source) == [tmp_path / "good"]
    assert files_in(tmp_path / "good") == code
    assert (tmp_path / "good/R/b.R").read_text() == "R/b.R"


@needs_apt
@pytest.mark.parametrize(
    ("content", "change", "message"),
    [
        (packed({"a.py": b""}), {"sha256": "0" * 64}, "has the sha256 .*, not the listed 0000"),
        (packed({"a.py": b""}), {"archive": "bad_0.9.orig.tar.gz"}, "another version of bad"),
        (packed({"a.py": b""}), {"name": "unknown"}, "Could not download unknown"),
        (packed({"a.py": b"", "../../escaped.py": b""}), {}, "Could not unpack .* outside the destination"),
        (b"not an archive", {}, "Could not unpack"),
    ],
    ids=["digest", "version", "name", "escape", "format"],
)
def test_a_bad_package_is_named_and_leaves_nothing(mirror, tmp_path, content, change, message):
    package = replace(mirror.publish("bad", content), **change)
    with pytest.raises(StenoError, match=message) as caught:
        download(tmp_path / "packages", [package], mirror.source)
    assert "\n" not in str(caught.value)
    assert not files_in(tmp_path)


@needs_apt
def test_a_failed_run_is_resumed(mirror, tmp_path):
    packages = [mirror.publish(name, packed({f"{name}.py": b""})) for name in ("first", "second")]
    archive = mirror.root / packages[1].archive
    hidden = archive.rename(mirror.root / "hidden")
    with pytest.raises(StenoError, match="Could not download second.*404"):
        download(tmp_path, packages, mirror.source)

    hidden.rename(archive)
    mirror.asked.clear()
    folders = download(tmp_path, packages, mirror.source)
    assert [files_in(folder) for folder in folders] == [{"first.py"}, {"second.py"}]
    assert not any("first" in path for path in mirror.asked)

    mirror.asked.clear()
    assert download(tmp_path, packages, mirror.source) == folders
    assert not mirror.asked


@needs_apt
def test_a_changed_entry_is_unpacked_again(mirror, tmp_path):
    package = mirror.publish("good", packed({"a.py": b"", "b.py": b""}))
    download(tmp_path, [package], mirror.source)
    download(tmp_path, [replace(package, leave_out=["b.py"])], mirror.source)
    assert files_in(tmp_path) == {"good/a.py", f"good/{STAMP}"}


@needs_apt
def test_a_folder_of_the_users_is_kept(mirror, tmp_path):
    (tmp_path / "good").mkdir()
    (tmp_path / "good/mine.py").touch()
    with pytest.raises(StenoError, match="was not made by this command"):
        download(tmp_path, [mirror.publish("good", packed({"a.py": b""}))], mirror.source)
    assert files_in(tmp_path) == {"good/mine.py"}


@needs_apt
def test_the_command_says_when_the_mirror_has_no_index(mirror, tmp_path):
    with pytest.raises(SystemExit, match="Could not read the index of source packages.*404"):
        main([str(tmp_path), "--source", mirror.source])


def test_the_list_pins_permissive_packages_in_every_language():
    packages = listed()
    assert {package.language for package in packages} == set(LANGUAGES)
    assert len({package.name for package in packages}) == len(packages)
    for package in packages:
        assert set(package.licence.split(" AND ")) <= {"MIT", "BSD-2-Clause", "BSD-3-Clause", "Apache-2.0", "ISC"}
        assert f"/{package.name}_{package.version}.orig.tar." in package.archive
        assert re.fullmatch("[0-9a-f]{64}", package.sha256)
