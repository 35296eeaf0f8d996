"""The parts that a plain install leaves out."""

from importlib.util import find_spec

from stenocode.errors import StenoError

_EXTRAS = {"train": ("torch", "PyTorch"), "cluster": ("prefect_dask", "Dask")}


def require(extra: str, purpose: str) -> None:
    module, product = _EXTRAS[extra]
    if find_spec(module) is None:
        raise StenoError(f"{purpose} needs {product}; run `pip install 'stenocode[{extra}]'` to add it.")
