from stenocode.corpus.history import Commit
from stenocode.datasets import added_lines

OLD = "import os\n\ndef total(rows):\n    stale = len(rows)\n    return sum(rows)\n"


def added(old, new):
    sides = ({(path, "python"): text for path, text in files.items()} for files in (old, new))
    return list(added_lines.of(Commit("c0ffee", *sides)))


def typed(old, new):
    return [line.row.text.strip() for line in added(old, new)]


def test_a_line_has_the_new_file_above_it_and_only_old_lines_below():
    new = OLD.replace("    stale = len(rows)\n", "    first = rows[0]\n    print(first)\n") + "total([1])\n"
    first, second, last = added({"a.py": OLD}, {"a.py": new})
    assert (first.row.text, first.above) == ("    first = rows[0]", "import os\n\ndef total(rows):\n")
    assert second.above.endswith("first = rows[0]\n") and first.below == second.below == "    return sum(rows)\n"
    assert (last.row.text, last.below) == ("total([1])", "")


def test_lines_that_moved_or_were_reformatted_were_not_typed():
    old = {"a.py": OLD + "show('sum', total([1]), end='')\n", "b.py": "import sys\n"}
    wrapped = 'show(\n    "sum",\n    total([1]),\n    end="",\n)\n'
    new = {
        "a.py": OLD.replace("    stale = len(rows)\n", "") + wrapped,
        "b.py": "import sys\nstale = len(rows)\nfresh = 1\n",
    }
    assert typed(old, new) == ["fresh = 1"]


def test_a_renamed_file_keeps_its_old_lines():
    [line] = added({"a.py": OLD}, {"lib/b.py": "import sys\n" + OLD})
    assert (line.row.text, line.below) == ("import sys", OLD)


def test_only_lines_of_5_to_100_characters_that_start_with_code_count():
    lines = ["x = 1", "y=2", "# note = 1", f"z = {'9' * 97}", 'doc = """', 'inside""" + tail', 'key = "<REDACTED>"']
    lines += ['"name".upper()  # shout']
    assert typed({}, {"a.py": "\n".join(lines)}) == ["x = 1", 'doc = """', '"name".upper()  # shout']


def test_at_most_eight_lines_of_a_file_are_drawn_and_always_the_same():
    new = {"a.py": "".join(f"value_{n} = {n}\n" for n in range(40))}
    assert len(drawn := typed({}, new)) == 8 and drawn == typed({}, new)


def test_spaces_at_the_end_of_a_line_are_not_part_of_it():
    assert [line.row.text for line in added({}, {"a.py": "if ready:\n    return total \t\n"})][1] == "    return total"
