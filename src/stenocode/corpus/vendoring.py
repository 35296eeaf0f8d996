"""Which folders hold copies of other projects. A shop's `vendors/` is about its vendors, and is its own code."""

import re
from collections.abc import Callable, Sequence

from stenocode.languages import BY_EXTENSION, COUNTED, notebooks
from stenocode.repos.ignore import Drop

_OURS = COUNTED.values()
_EXTENSIONS = (*BY_EXTENSION, *notebooks.EXTENSIONS)
_CERTAIN = "|".join(["_vendors?|_?vendored", *(folder for each in _OURS for folder in each.installed_folders)])
_FOLDER = re.compile(rf"(?<![^/])(?:({_CERTAIN})|vendors?|(?:third|3rd)[-_]?party)/", re.IGNORECASE)
_PACKAGES = re.compile("|".join(each.package_path.pattern for each in _OURS))
# Files that come with a released project, or that a vendoring tool writes.
_RELEASE_MARK = re.compile(
    rf"(?:.*[.-])?(?:licen[cs]e|copying)(?!(?:{'|'.join(map(re.escape, _EXTENSIONS))})$)(?:[.-].*)?"
    rf"|composer\.json|vendor\.txt|autoload\.php|{'|'.join(name for each in _OURS for name in each.manifests)}",
    re.IGNORECASE,
)
_WEB_ASSETS = re.compile(r"(?:^|/)(?:static|[\w-]*assets|public|www|wwwroot|webapp|dist|themes?)/", re.IGNORECASE)
_APPLICATION_PART = re.compile(
    r"(?:views?|models?|urls|admin|apps|forms|serializers|schemas?|migrations|routes?|routers?|controllers?|services?"
    r"|handlers?|components|pages|screens|features)(?:\.\w+)?",
    re.IGNORECASE,
)
_ABOUT_VENDORS = re.compile(
    rb"\b(?:class|def|func|function|const|interface|type) \w*vendor(?!ed|i[sz]|import|_?prefix)"
    rb"|^\w*vendor\w* *<- *function|\(vendor(?:_?id)?[,:)]",
    re.IGNORECASE | re.MULTILINE,
)
_MOST_READ = 20


class Vendoring:
    """The folders of one source. `names` lists a folder, whose path ends in a slash, and `read` gives a file."""

    def __init__(self, names: Callable[[str], Sequence[str]], read: Callable[[str], bytes | None]) -> None:
        self._names, self._read = names, read
        self._verdicts: dict[str, Drop | None] = {}

    def of(self, path: str) -> Drop | None:
        """Whether the path lies in a copy of another project."""
        folder = path[: path.rfind("/") + 1]
        if folder not in self._verdicts:
            self._verdicts[folder] = self._judge(folder) if folder else None
        return self._verdicts[folder]

    def _judge(self, folder: str) -> Drop | None:
        if drop := self.of(folder[:-1]):
            return drop
        for found in _FOLDER.finditer(_PACKAGES.sub("/", folder)):
            if found.end() == len(folder):
                if found[1] or not self._is_own(folder):
                    return Drop("vendored", f"in a folder named {found[0][:-1]}")
            elif folder.count("/", found.end()) == 1 and self._is_release(folder):
                return Drop("vendored", f"a released project in {found[0][:-1]}")
        return None

    def _is_release(self, folder: str) -> bool:
        return any(map(_RELEASE_MARK.fullmatch, self._names(folder)))

    def _is_own(self, folder: str) -> bool:
        """A library's files lie in a folder of its name, or one file is the whole library and is named after it."""
        if self._is_release(folder):
            return False
        above, _, name = folder[:-1].rpartition("/")
        names = sorted(self._names(folder))
        code = [file for file in names if file.lower().endswith(_EXTENSIONS)]
        if any(re.search(r"vendors?[-_.]?(?!ed|i[sz]|s\.)[a-z]+\.", file, re.IGNORECASE) for file in code):
            return True
        if _WEB_ASSETS.search(folder):
            return False
        if any(map(_APPLICATION_PART.fullmatch, [*names, above.rpartition("/")[2]])):
            return True
        texts = [self._read(folder + file) or b"" for file in code[:_MOST_READ]]
        if any(re.search(rb"(?i)copyright|@license", text[:2000]) for text in texts):
            return sum(bool(_ABOUT_VENDORS.search(text)) for text in texts) > len(texts) / 2
        is_plural = name.lower() == "vendors" and any(file != "__init__.py" for file in code)
        return is_plural or any(map(_ABOUT_VENDORS.search, texts))
