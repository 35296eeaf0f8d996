import pytest

from stenocode.languages import named
from stenocode.server.expansions import ExpandedLine

TYPED, READINGS = "x=f(a", ["x = f(a)", "x = f(a()", "x=f(a"]


@pytest.mark.parametrize(
    ("final", "is_kept"),
    [("x = f(a)", True), ("x = f(a).b  # c", True), ("x = f(a()", False), (TYPED, False), ("x = f(a", False)],
)
def test_a_line_that_lost_what_free_typing_added_was_repaired(final, is_kept):
    line = ExpandedLine(None, 0, final, None, named("python"), TYPED, READINGS, 0, applied=READINGS[0])
    assert (line.repairs() is None) == is_kept
