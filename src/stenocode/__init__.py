"""Small, private typing models for a laptop's CPU."""

import os
from typing import TYPE_CHECKING

from stenocode.errors import StenoError
from stenocode.settings import VERSION, switch_off_usage_reporting

if TYPE_CHECKING:
    from stenocode.engine.engine import Engine

__all__ = ["StenoError", "load"]
__version__ = VERSION

# Dependencies read these switches when they are imported, so no later place is early enough.
switch_off_usage_reporting()


def load(repo: str | os.PathLike[str] | None = None) -> "Engine":
    """The champion of a repository, given by path or URL, with its local layer. Without one, the base champion.

    A model's name gives that champion alone.
    """
    from stenocode import layout
    from stenocode.bundles import local_layer, local_models, naming
    from stenocode.engine.engine import Engine
    from stenocode.repos import identity

    layout.protect()
    folder = identity.folder_of(repo) if repo and not naming.is_name(repo) else None
    layer, bundle = local_layer.find(folder), local_models.verified(local_models.find(repo, starter_too=True))
    checkout = local_layer.readable_tree(folder) if folder else None
    return Engine(bundle, layer=layer and local_models.verified(layer), checkout=checkout)
