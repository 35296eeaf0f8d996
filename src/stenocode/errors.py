"""The errors that users see."""


class StenoError(Exception):
    """A fault the user can mend. The message is one sentence that names the cause and the next step."""


class Unreachable(StenoError):
    """A server did not answer, or failed. Asking again may work."""


class TooLittleData(StenoError):
    """There is not enough code to train on, or to judge the result on."""
