"""A repository's licence, for sources that GitHub does not describe."""

import json
import re
from collections.abc import Callable, Iterable

from stenocode.decoding import decode

PERMISSIVE: tuple[str, ...] = (
    "MIT",
    "MIT-0",
    "Apache-2.0",
    "BSD-2-Clause",
    "BSD-3-Clause",
    "0BSD",
    "ISC",
    "Unlicense",
    "CC0-1.0",
)
PERMISSIVE += ("Zlib", "BSL-1.0")
UNRECOGNIZED = "NOASSERTION"  # SPDX's word, which GitHub uses too.

_FILE = re.compile(r"(?:(?:un|mit-)?licen[cs]e|copying)(?:[.-].*)?", re.IGNORECASE)
_PHRASES = {
    "AGPL-3.0": "gnu affero general public license version 3",
    "LGPL-3.0": "gnu lesser general public license version 3",
    "LGPL-2.1": "gnu lesser general public license version 2 1",
    "GPL-3.0": "gnu general public license version 3",
    "GPL-2.0": "gnu general public license version 2",
    "MPL-2.0": "mozilla public license version 2 0",
    "Apache-2.0": "apache license version 2 0",
    "PSF-2.0": "python software foundation license",
    "MIT": "permission is hereby granted free of charge to any person obtaining a copy|mit license",
    "BSL-1.0": "boost software license",
    "BSD-3-Clause": "redistribution and use in source and binary forms.{0,900}endorse or promote",
    "BSD-2-Clause": "redistribution and use in source and binary forms",
    "ISC": "permission to use copy modify and (?:or )?distribute this software for any purpose with or without fee",
    "Unlicense": "this is free and unencumbered software",
    "CC0-1.0": "cc0 1 0 universal",
}


def _declared(name: str, text: str) -> str | None:
    if name == "DESCRIPTION":
        field = re.search(r"^License:[ \t]*([^+\n]+)", text, re.MULTILINE)
        return field[1].strip() if field else None
    try:
        declared = json.loads(text)["license"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    return declared if isinstance(declared, str) else None


def detect(names: Iterable[str], read: Callable[[str], bytes | None]) -> str | None:
    """The SPDX id of the top folder's licence file, or else what the package declares."""
    names = sorted(names)
    files = [data for name in names if _FILE.fullmatch(name) and (data := read(name))]
    for data in files:
        words = " ".join(re.findall(r"[a-z0-9]+", decode(data)[:20_000].lower()))
        # Licences mention each other, so the one named first is the file's own.
        found = {spdx: match.start() for spdx, phrase in _PHRASES.items() if (match := re.search(phrase, words))}
        if found:
            return min(found, key=found.__getitem__)
    for name in ("DESCRIPTION", "package.json"):
        if name in names and (declared := _declared(name, decode(read(name) or b""))):
            return declared[:80].encode(errors="replace").decode()
    return UNRECOGNIZED if files else None
