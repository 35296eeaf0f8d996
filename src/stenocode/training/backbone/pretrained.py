"""Finding a pretrained Llama-format model, by folder or by hub name."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stenocode import progress, proxies, settings
from stenocode.bundles.backbones import DEFAULT_BACKBONE
from stenocode.errors import StenoError, Unreachable
from stenocode.training.backbone import architecture
from stenocode.training.backbone.recipe import SIZES, Recipe

_DESCRIPTION = ("config.json", "tokenizer.json")
_FILES = (*_DESCRIPTION, "model*.safetensors")  # No pickles and no code.
# Fine-tuning downloads a base's backbone again, perhaps on another machine, and must get the same weights.
_REVISIONS = {DEFAULT_BACKBONE.lower(): "93efa2f097d58c2a74874c7e644dbc9b0cee75a2"}


def _lacks(name: str, file: str) -> StenoError:
    return StenoError(f"The model {name} has no {file}; choose a Llama-format model with safetensors weights.")


def _lacking(folder: Path) -> str | None:
    """A download that was cut short may have only some of the shards."""
    shards = [path.stem.partition("-of-")[2] for path in folder.glob("model-*-of-*.safetensors")]
    if shards and shards[0].isdecimal() and len(shards) < int(shards[0]):
        return f"complete set of {int(shards[0])} safetensors files"
    return next((pattern for pattern in _FILES if not any(folder.glob(pattern))), None)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    from huggingface_hub import errors

    try:
        with proxies.for_the_hub():
            yield
    except StenoError:
        raise
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        cause = error.__cause__ if isinstance(error, errors.LocalEntryNotFoundError) and error.__cause__ else error
        status = getattr(getattr(cause, "response", None), "status_code", None)
        if isinstance(cause, errors.GatedRepoError):
            why = "is gated; accept its terms on its page of the hub, and set HF_TOKEN to a token of that account"
        elif isinstance(cause, errors.RepositoryNotFoundError | errors.HFValidationError):
            why = "is no folder, and the hub has no such model; check the name, and set HF_TOKEN if it is private"
        elif status in (401, 403):
            why = f"was refused by the hub ({status}); check that HF_TOKEN is valid and may read it"
        elif isinstance(cause, errors.OfflineModeIsEnabled):
            why = "is no folder and has not been downloaded; unset HF_HUB_OFFLINE, or use --backbone scratch"
        elif isinstance(cause, OSError) and cause.errno and not isinstance(cause, ConnectionError | TimeoutError):
            why = f"could not be stored ({cause.strerror}); make room in the hub's cache, or set HF_HOME"
        else:
            raise Unreachable(
                f"The model {name} is no folder and could not be downloaded ({status or type(cause).__name__}); "
                "check the network, or use --backbone scratch, which needs no download."
            ) from error
        raise StenoError(f"The model {name} {why}.") from error


def _at_hand(name: str) -> Path | None:
    """The folder of that name, or an earlier download that is whole."""
    if (local := Path(os.path.expanduser(name))).is_dir():
        return local.resolve()
    settings.set_defaults({"HF_HUB_DISABLE_PROGRESS_BARS": "1"})
    import huggingface_hub

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
    with suppress(OSError, ValueError):
        config = huggingface_hub.try_to_load_from_cache(name, "config.json", revision=_REVISIONS.get(name.lower()))
        if isinstance(config, str) and not _lacking(Path(config).parent):
            return Path(config).parent
    return None


def _describe(name: str, served: bool) -> Path:
    """Download the small files alone, and refuse the model if they rule it out. The folder is named by the commit."""
    import huggingface_hub
    from huggingface_hub import errors

    revision = _REVISIONS.get(name.lower())
    with _explained(name):
        for file in _DESCRIPTION:
            try:
                folder = Path(huggingface_hub.hf_hub_download(name, file, revision=revision)).parent
            except errors.RemoteEntryNotFoundError as error:
                raise _lacks(name, file) from error
            architecture.read(folder, name, served)
    return folder


def _download(name: str, served: bool) -> Path:
    import huggingface_hub

    revision, patterns = _describe(name, served).name, [*_FILES, "substitution.json"]
    with _explained(name), progress.bar(f"Downloading {name}"):
        return Path(huggingface_hub.snapshot_download(name, revision=revision, allow_patterns=patterns))


def locate(name: str, served: bool = True) -> Path:
    """The model's folder. One that was downloaded before needs no network. A teacher need not be `served`."""
    folder = _at_hand(name) or _download(name, served)
    if lacking := _lacking(folder):
        raise _lacks(name, lacking)
    architecture.read(folder, name, served)
    return folder


def vet(recipe: Recipe) -> None:
    """Refuse an unusable backbone or teacher now, and not after the corpus has been read."""
    for name, served in ((recipe.backbone, True), (recipe.teacher, False)):
        if name and name != DEFAULT_BACKBONE and name not in SIZES:
            (locate if _at_hand(name) else _describe)(name, served)
