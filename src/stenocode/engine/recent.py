"""A few remembered results."""

from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """Keys are compared and not hashed, since they hold whole files."""

    def __init__(self, size: int) -> None:
        self._size, self._items = size, list[tuple[object, T]]()

    def get(self, key: object, make: Callable[[], T]) -> T:
        at = next((at for at, (known, _) in enumerate(self._items) if known == key), None)
        item = (key, make()) if at is None else self._items.pop(at)
        self._items = [item, *self._items[: self._size - 1]]
        return item[1]

    def clear(self) -> None:
        self._items = []
