"""Prefect tasks of training."""

from dataclasses import asdict
from pathlib import Path

import polars as pl
from prefect import task
from prefect.cache_policies import NO_CACHE

from stenocode import settings
from stenocode.registry import curves
from stenocode.release import fine_tuning
from stenocode.training.backbone import runs
from stenocode.training.backbone.recipe import Recipe
from stenocode.training.backbone.runs import Tuned


# Training resumes from its own work folder, so Prefect's cache has nothing to add.
@task(name="prepare-backbone", cache_policy=NO_CACHE, persist_result=False)
def prepare_backbone(recipe: Recipe, files: pl.DataFrame) -> Path:
    with curves.logged(recipe.backbone, asdict(recipe)) as log:
        return runs.prepare(recipe, files, settings.home() / "training", log)


@task(name="fine-tune", cache_policy=NO_CACHE, persist_result=False)
def fine_tune(name: str, backbone: Path, files: pl.DataFrame, minutes: float) -> Tuned:
    with curves.logged(name, {"minutes": minutes}) as log:
        return runs.finetune(backbone, files, minutes, settings.home() / "training" / name, log)


build_tuned = task(name="judge-fine-tuning", cache_policy=NO_CACHE, persist_result=False)(fine_tuning.build_tuned)
