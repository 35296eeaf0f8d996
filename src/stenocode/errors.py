"""The error that users see."""


class StenoError(Exception):
    """A fault the user can mend. The message is one sentence that names the cause and the next step."""
