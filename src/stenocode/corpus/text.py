"""Bytes to text."""

import json


def decode(data: bytes) -> str:
    """UTF-8, UTF-16, UTF-32 or else Windows-1252, with no BOM and with LF line ends."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        text = data.removeprefix(b"\xef\xbb\xbf").decode("cp1252", errors="replace")
    return with_line_feeds(text)


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
