"""Joining numbered things into groups."""


class Groups:
    """Union-find. A group is known by its smallest member, whatever the order of joining."""

    def __init__(self) -> None:
        self._parents: dict[int, int] = {}

    def find(self, member: int) -> int:
        parents = self._parents
        while (parent := parents.get(member, member)) != member:
            parents[member] = member = parents.get(parent, parent)
        return member

    def join(self, first: int, second: int) -> None:
        low, high = sorted((self.find(first), self.find(second)))
        if low != high:
            self._parents[high] = low

    def joined(self) -> list[int]:
        """Every member but the smallest of each group."""
        return list(self._parents)
