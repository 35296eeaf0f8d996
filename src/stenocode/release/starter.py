"""A base for an editor whose home has none, without Prefect or MLflow: `python -m stenocode.release.starter`."""

import os
import re
import sysconfig
from collections.abc import Callable
from pathlib import Path

from stenocode import processes, storage
from stenocode.bundles import bundle_files, local_models, naming
from stenocode.bundles.backbones import DEFAULT_BACKBONE
from stenocode.bundles.manifest import write_manifest
from stenocode.corpus import working_files
from stenocode.datasets import counting, documents, selection
from stenocode.datasets.abbreviations import SetRule
from stenocode.engine.model import Rankers, save_knowledge
from stenocode.languages import COUNTED
from stenocode.training.backbone import pretrained
from stenocode.training.backbone.export import export_backbone


def _standard_library() -> list[documents.Document]:
    root = Path(sysconfig.get_paths()["stdlib"])
    *_, listed = [], *working_files.entries(root)
    return [
        documents.lexed("", entry.path, language.name, code)
        for entry in sorted(listed)
        if not re.search(selection.TESTS, entry.path)
        for language, code in working_files.code(root, entry)
    ]


def build(tell: Callable[[str], None], backbone: str = DEFAULT_BACKBONE) -> None:
    with storage.scratch(f"{naming.BASE}.starter") as folder:
        if local_models.current(naming.BASE) or local_models.current(naming.STARTER):  # By another editor, meanwhile.
            return
        tell("Downloading the backbone (270 MB)")
        weights = pretrained.locate(backbone)
        tell("Preparing the backbone")
        export_backbone(weights, folder / "backbone")
        Rankers.load().save(folder / "rankers")
        for name, files in documents.grouped(_standard_library(), "counted_as").items():
            save_knowledge({name: counting.base_knowledge([files], COUNTED[name], SetRule())}, folder)
        write_manifest(folder, {"name": "starter", "lineage": {"backbone": {"backbone": backbone}}})
        local_models.publish(naming.STARTER, f"v{bundle_files.identity(folder)[:16]}", folder)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(10)
    processes.run_chore(build)
