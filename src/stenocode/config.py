"""The config file of `steno serve`. infra/steno.toml is an example with every setting."""

import os
import tomllib
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Annotated, Self

from cronsim import CronSim, CronSimError
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, model_validator

from stenocode import settings
from stenocode.bundles.backbones import DEFAULT_BACKBONE
from stenocode.decoding import decode
from stenocode.errors import StenoError
from stenocode.repos import credentials, identity
from stenocode.repos.sources import Crawl
from stenocode.training.backbone import recipe

FORMAT = 1


def _cron(text: str) -> str:
    if not text:
        return text
    if len(text.split()) == 5:  # With a sixth field, the seconds are the first for CronSim and the last for Prefect.
        with suppress(CronSimError):
            CronSim(text, datetime.now())
            return text
    raise ValueError(f'{text!r} is not a cron expression of five fields, such as "0 3 * * *"')


def _source(text: str, info: ValidationInfo) -> str:
    """Without credentials, and with a folder taken from where the file is."""
    if not (source := credentials.hide(text.strip())):
        raise ValueError("a source is empty")
    return source if identity.is_remote(source) else str(Path(str(info.context), os.path.expanduser(source)).resolve())


Cron = Annotated[str, AfterValidator(_cron)]
Source = Annotated[str, AfterValidator(_source)]
Minutes = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=1)]
Port = Annotated[int, Field(ge=0, le=65535)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Personalize(_Table):
    schedule: Cron = "17 * * * *"
    budget: Minutes = 0


class Corpus(_Table):
    schedule: Cron = "0 2 * * *"


class Telemetry(_Table):
    schedule: Cron = "40 * * * *"


class Gates(_Table):
    schedule: Cron = "0 5 * * *"


class Base(_Table):
    schedule: Cron = "0 3 * * 0"
    sources: list[Source] = []
    github: list[str] = []
    orgs: list[str] = []
    limit: Count | None = None
    backbone: str = DEFAULT_BACKBONE
    budget: Minutes | None = None
    effort: Count | None = None

    @property
    def crawl(self) -> Crawl:
        return Crawl(queries=tuple(self.github), owners=tuple(self.orgs), limit=self.limit)

    @property
    def recipe(self) -> "recipe.Recipe":
        default = recipe.SCRATCH_MINUTES if self.backbone in recipe.SIZES else 0
        beside = path().parent / os.path.expanduser(self.backbone)
        backbone = str(beside.resolve()) if self.backbone not in recipe.SIZES and beside.is_dir() else self.backbone
        return recipe.Recipe(backbone, default if self.budget is None else self.budget)

    @model_validator(mode="after")
    def _can_be_trained(self) -> Self:
        if not (self.sources or self.crawl):
            raise ValueError("it needs sources, github or orgs")
        try:
            _ = self.recipe
        except StenoError as error:
            raise ValueError(str(error).replace("--", "").rstrip(".")) from error
        return self


class Server(_Table):
    prefect_host: str = "127.0.0.1"
    prefect_port: Port = 4200
    webhook_host: str = "127.0.0.1"
    webhook_port: Port = 4210
    parallel: Count = 3
    quiet_seconds: Annotated[float, Field(ge=0, le=3600)] = 3


class Config(_Table):
    format: int = FORMAT
    repositories: list[Source] = []
    keep: Count = 5
    personalize: Personalize = Personalize()
    base: Base | None = None
    corpus: Corpus = Corpus()
    telemetry: Telemetry = Telemetry()
    gates: Gates = Gates()
    server: Server = Server()


def path() -> Path:
    return Path(os.path.expanduser(settings.variable("STENO_CONFIG") or settings.home() / "steno.toml")).resolve()


def load() -> Config:
    """The defaults, if no file was named and the home has none."""
    file = path()
    if not file.exists():
        if settings.variable("STENO_CONFIG"):
            raise StenoError(f"The config file {file} does not exist; check --config and STENO_CONFIG.")
        return Config()
    try:
        given = tomllib.loads(decode(file.read_bytes()))
        if isinstance(given.get("format"), int) and given["format"] > FORMAT:
            raise StenoError(f"{file} is for a newer Stenocode; upgrade to use it.")
        return Config.model_validate(given, context=file.parent)
    except tomllib.TOMLDecodeError as error:
        raise StenoError(f"{file} is not valid TOML ({error}); mend it.") from error
    except ValidationError as error:
        first = error.errors()[0]
        cause = "there is no such setting" if first["type"] == "extra_forbidden" else first["msg"]
        place = ".".join(map(str, first["loc"]))
        raise StenoError(f"In {file}, {place} is wrong ({cause.removeprefix('Value error, ')}); mend it.") from error
