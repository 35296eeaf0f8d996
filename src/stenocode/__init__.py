"""Small, private typing models for a laptop's CPU."""

from stenocode.errors import StenoError
from stenocode.settings import switch_off_usage_reporting

__all__ = ["StenoError"]
__version__ = "0.1.0"

# Dependencies read these switches when they are imported, so no later place is early enough.
switch_off_usage_reporting()
