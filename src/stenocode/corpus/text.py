"""Bytes to text."""

# UTF-8 decoding leaves a lone surrogate for each byte that it cannot read.
_STRAYS = {0xDC00 + byte: bytes([byte]).decode("cp1252", errors="replace") for byte in range(128, 256)}
_WESTERN_LEAD = 0.005  # An accent or two fit a dozen encodings about equally, and this one is by far the commonest.


def decode(data: bytes) -> str:
    """Text in any common encoding, with no BOM and with LF line ends."""
    text = data.decode("utf-8-sig", errors="surrogateescape")
    readable = text if text.isascii() else text.encode(errors="ignore").decode()
    strays = len(text) - len(readable)
    # chardet rules out UTF-8 at one stray byte. Other encodings pass for UTF-8 too, but in fewer of their characters.
    if "\0" in text or (strays and 3 * strays - 2 > len(readable) - len(readable.encode("ascii", errors="ignore"))):
        text = data.decode(_encoding(data), errors="replace")
    elif strays:
        text = text.translate(_STRAYS)
    return with_line_feeds(text)


def _encoding(data: bytes) -> str:
    import chardet

    if b"\0" not in data:  # chardet weighs only the first 16 kB, which in code is often all ASCII.
        lines = enumerate(data.splitlines())
        data = b"".join(line + b"\n" for at, line in lines if not line.isascii() or (at < 2 and b"coding" in line))
    guesses = chardet.detect_all(data, True, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    best = max(guesses, key=lambda guess: guess["confidence"] + _WESTERN_LEAD * (guess["encoding"] == "Windows-1252"))
    return best["encoding"] or "utf-8"


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
