"""Bytes to text."""

import re

# UTF-8 decoding leaves a lone surrogate for each byte that it cannot read.
_STRAY = re.compile("[\udc80-\udcff]")
_AS_WESTERN = {0xDC00 + byte: bytes([byte]).decode("cp1252", errors="replace") for byte in range(128, 256)}
_DECLARATION = re.compile(rb"(?:.*\n)??[ \t]*#.*coding[:=].*\n|")
_WESTERN_LEAD = 0.005  # An accent or two fit a dozen encodings about equally, and this one is by far the commonest.


def decode(data: bytes) -> str:
    """Text in any common encoding, with no BOM and with LF line ends."""
    text = data.decode("utf-8-sig", errors="surrogateescape")
    if "\0" in text:
        text = _detected(data, data)
    elif not text.isascii() and (strays := _STRAY.findall(text)):
        declaration = _DECLARATION.findall(data[:400])[0]
        readable = len(text) - len(strays) - len(text.encode("ascii", errors="ignore"))
        # chardet rules out UTF-8 at one stray byte, and takes a lone "à" for Russian.
        if 3 * len(strays) - 2 > readable and (declaration or len(set(strays)) > 1):
            # It weighs ASCII too, which in code drowns the rest.
            lines = (line + b"\n" for line in data.splitlines() if not line.isascii())
            text = _detected(data, declaration + b"".join(lines))
        else:
            text = text.translate(_AS_WESTERN)
    return with_line_feeds(text)


def _detected(data: bytes, sample: bytes) -> str:
    import chardet

    guesses = chardet.detect_all(sample, True, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    best = max(guesses, key=lambda guess: guess["confidence"] + _WESTERN_LEAD * (guess["encoding"] == "Windows-1252"))
    return data.decode(best["encoding"] or "utf-8", errors="replace")


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
