import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_source_file(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    packed = {name for name in zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist() if ".dist-info" not in name}
    listed = subprocess.check_output(["git", "ls-files", "src", "flows", "tasks", "sql"], cwd=ROOT, text=True).split()
    files = [name for name in listed if not (ROOT / name).is_symlink()]
    assert packed >= {"stenocode/" + name.removeprefix("src/stenocode/") for name in files}
    assert "stenocode/flows/train.py" in packed
