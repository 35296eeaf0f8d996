"""The ways to write one repository's address: each hosting service's forms, and a user's own short forms."""

import re
import subprocess
from functools import lru_cache
from pathlib import Path

from stenocode.repos import git

_SSH_HOST = re.compile(r"(?i)((?:git\+)?ssh://(?:[^/@]+@)?|(?![a-z+]+://)(?:[^/@:]+@)?)(\w[\w.-]*)([:/].*)")
_AZURE = r"dev.azure.com/\1/\2/_git/\3"
_FORMS = [
    (re.compile(pattern), usual)
    for pattern, usual in (
        (r"(?:alt)?ssh\.((?:github|gitlab)\.com|bitbucket\.org)/(.*)", r"\1/\2"),  # SSH on the HTTPS port.
        (r"(github\.com/[^/]+/[^/]+)/(?:tree|blob)/.*", r"\1"),
        (r"(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3/([^/]+)/([^/]+)/([^/]+)", _AZURE),
        (r"([^./]+)\.visualstudio\.com/(?:defaultcollection/)?(.*_(?:git|ssh)/[^/]+)", r"dev.azure.com/\1/\2"),
        (r"dev\.azure\.com/([^/]+)/([^/]+)/_ssh/([^/]+)", _AZURE),
        (r"dev\.azure\.com/([^/]+)/_git/([^/]+)", r"dev.azure.com/\1/\2/_git/\2"),  # It has its project's name.
        # Bitbucket on a company's own host has this step over HTTPS, and not over SSH.
        (r"([^/]+)/(?:(?:bitbucket|stash)/)?scm/([^/]+/[^/]+)", r"\1/\2"),
    )
]


def usual(id: str) -> str:
    """Of an address that is written as host/path in lower case."""
    for pattern, replacement in _FORMS:
        if match := pattern.fullmatch(id):
            id = match.expand(replacement)
    return id


@lru_cache(64)
def _real_host(alias: str, config: Path, modified_ns: int) -> str:
    command = ["ssh", "-G", "-F", str(config), "-o", "CanonicalizeHostname=no", alias]  # It connects to nothing.
    try:
        listed = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=10).stdout
    except (OSError, subprocess.TimeoutExpired):
        return alias
    return match[1] if (match := re.search(r"(?m)^hostname (\S+)$", listed)) else alias


def written_out(url: str) -> str:
    """The URL that git contacts, after the user's `insteadOf` rules and SSH aliases."""
    rules = git.settings(r"^url\..*\.insteadof$")
    if fitting := [(short, key) for key, short in rules if url.startswith(short)]:
        short, key = max(fitting, key=lambda rule: len(rule[0]))
        url = key.removeprefix("url.").removesuffix(".insteadof") + url.removeprefix(short)
    config = Path.home() / ".ssh" / "config"
    if (match := _SSH_HOST.fullmatch(url)) and config.is_file():
        return match[1] + _real_host(match[2], config, config.stat().st_mtime_ns) + match[3]
    return url
