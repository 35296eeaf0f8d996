"""Part of bundle format 1: each such version in MLflow stores a script that imports this name.

Where Stenocode is imported already, that script gets this package in place of its own copy.
"""

from stenocode.bundles.bundle_files import is_whole

__all__ = ["is_whole"]
