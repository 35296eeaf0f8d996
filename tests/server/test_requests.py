import pytest

import stenocode
from stenocode.errors import StenoError
from stenocode.server.buffers import MOST_CHARACTERS
from stenocode.server.client import Editor, Tab
from tests.corpus.repos import git
from tests.server.samples import LINE, OPENING, PYTHON, TYPED, settle
from tests.server.scripted import COMMAND


def actions(editor, tab, **context):
    at = tab.position(tab.cursor)
    params = {"textDocument": {"uri": tab.uri}, "range": {"start": at, "end": at}}
    found = editor.server.request("textDocument/codeAction", params | {"context": {"diagnostics": [], **context}})
    return {action["title"]: action["command"] for action in found}


def test_expansion_is_one_edit_and_cycling_ends_at_what_was_typed(editor, root):
    tab = editor.open(root / "a.py", PYTHON + OPENING + TYPED)
    tab.expand()
    assert (tab.text, tab.cursor, tab.version) == (f"{PYTHON}{OPENING}{LINE}\n", len(tab.text), 2)
    seen = []
    while (line := tab.cycle().strip()) != LINE:
        seen.append(line)
    assert seen[-1] == TYPED and len(seen) == len(set(seen))


def test_inline_code_is_completed_and_expanded_and_its_prose_stays(model_home, project):
    above = "```{r}\n" + "ledger_total <- 1\n" * 3 + "```\n"
    with Editor(project) as editor:
        tab = editor.open(project / "a.Rmd", above)
        tab.type("A lt of `r led")
        assert tab.complete()[0] == "ledger_total"
        tab.edit(len(tab.text) - 3, len(tab.text), "lt` is led")
        assert tab.complete() == []
        tab.expand("shorthand")
        name = stenocode.load().expand("lt", "r", "ledger_total <- 1\n" * 3, mode="shorthand")[0].text
        assert name != "lt" and tab.text == f"{above}A lt of `r {name}` is led\n"
        tab.type("B `r lt`")
        editor.server.request("workspace/executeCommand", actions(editor, tab)["Expand this line as shorthand"])
        assert tab.text.endswith(f"B `r {name}`\n")


def test_answers_are_the_real_engines_in_every_language(model_home, project):
    cases = [
        ("a.py", "python", LINE, "re se.lt(am, cu)"),
        ("A.java", "java", "return this.ledgerTotal(amount);", "re th.lT(am);"),
        ("a.js", "javascript", "const total = ledgerTotal(amount);", "co to = lT(am);"),
        ("a.tsx", "typescriptreact", "const total: Sum = ledgerTotal(amount);", "co to: S = lT(am);"),
        ("a.go", "go", "total := ledgerTotal(amount)", "to := lT(am)"),
        ("a.R", "r", "total <- ledger_total(amount)", "to <- lt(am)"),
    ]
    engine = stenocode.load()
    with Editor(project) as editor:
        for name, language, line, typed in cases:
            above, head = f"{line}\n" * 6, line[: line.index("amount") + 2]
            tab = editor.open(project / name, above)
            tab.type(head)
            words = [token.text for token in engine.complete(above + head, language, k=40)]
            assert tab.complete() == [word for word in words if word.startswith("am")][:10]
            assert tab.suggest(explicit=True) == engine.suggest(above + head, language, threshold=0, lines=5).text
            for mode in ("letters", "shorthand"):
                tab.edit(len(above), len(tab.text), typed)
                assert tab.expand(mode) == engine.expand(typed, language, above, mode=mode)[0].text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_positions_with_crlf_emoji_and_form_feeds(model_home, project, encoding):
    head = ("# a\fb\u2028c 😀\n\f\n" + PYTHON + OPENING).replace("\n", "\r\n")
    with Editor(project, {"mode": "letters"}, encoding=encoding, command=COMMAND) as editor:
        assert editor.capabilities["positionEncoding"] == encoding
        tab = editor.open(project / "a.py", head)
        editor.server.until(lambda: tab.status)
        tab.type('x = "😀é"; return self.ledger_t')
        item = editor.server.request("textDocument/completion", tab.here())["items"][0]["textEdit"]
        tab.apply(item | {"version": tab.version})
        assert tab.text == head + 'x = "😀é"; return self.ledger_total'
        assert [
            tab.text[tab.offset(hint["range"]["start"]) : tab.offset(hint["range"]["end"])] for hint in tab.hints
        ] == ["return", "self"]
        tab.type(f"\r\n    {TYPED}  # 😀")
        tab.expand()
        assert tab.text.endswith(f"ledger_total\r\n    {LINE}  # 😀\r\n")


def test_any_editor_expands_through_a_code_action_or_a_bare_command(editor, root):
    tab = editor.open(root / "a.py", PYTHON + OPENING + TYPED)
    assert not actions(editor, tab, triggerKind=2) and not actions(editor, tab, only=["quickfix"])
    editor.server.request("workspace/executeCommand", actions(editor, tab)["Expand this line"])
    assert tab.text.endswith(f"{OPENING}{LINE}\n") and "Next expansion" in actions(editor, tab)
    tab.type(f"pass\n\n{OPENING}{TYPED}")
    editor.server.request("workspace/executeCommand", {"command": "stenocode.expandLine"})
    assert tab.text.endswith(f"pass\n\n{OPENING}{LINE}\n")


def test_an_edit_for_an_older_version_is_never_applied(editor, root):
    tab = editor.open(root / "a.py", PYTHON + OPENING + TYPED)
    command = actions(editor, tab)["Expand this line"]
    number = editor.server.ask("stenocode/expand", tab.here())
    tab.edit(0, 0, "\n")
    assert not tab.apply(editor.server.answer(number))
    editor.server.request("workspace/executeCommand", command)
    assert tab.text == "\n" + PYTHON + OPENING + TYPED


def test_a_line_that_the_editor_has_opened_gets_the_indentation_that_it_missed(editor, root):
    tab = editor.open(root / "a.py", PYTHON + OPENING + "i x:\n    pa")
    tab.move(len(tab.text) - 7)
    edit = editor.server.request("stenocode/expand", tab.here() | {"advance": False})
    assert (edit["newText"], edit["indent"]) == ("    if x:", "    ")


def test_an_edited_line_is_not_cycled_over(editor, root):
    tab = editor.open(root / "a.py", PYTHON + OPENING + TYPED)
    tab.expand()
    tab.edit(len(tab.text) - 1, len(tab.text) - 1, " + 1")
    assert tab.cycle() is None


def test_suggestions_respect_strings_comments_and_closers(editor, root):
    tab = editor.open(root / "a.py", PYTHON + OPENING + "return self.ledger_total")
    assert tab.suggest() == "(amount, currency)"
    tab.edit(tab.cursor, tab.cursor, "()")  # One key, in an editor that closes brackets.
    tab.move(len(tab.text) - 1)
    assert tab.suggest() == "amount, currency"
    for opener, offer in (("# ", "unlikely"), ('"""\n', "total(amount, currency)")):
        tab = editor.open(root / "a.py", PYTHON + OPENING + opener + "return self.ledger_")
        assert tab.suggest(explicit=True) == offer and tab.complete() == []


def test_a_string_goes_on_as_in_the_checkout_and_its_closed_quote_is_left(model_home, tmp_path):
    (shop := tmp_path / "shop").mkdir()
    git(shop, "init", "--quiet")
    (shop / "orders.py").write_text('audit_trail.record("zorbels")\n' * 4)
    with Editor(shop) as editor:
        tab = editor.open(shop / "a.py", 'audit_trail.record("zo")')
        tab.move(len(tab.text) - 2)
        assert tab.suggest() == "rbels"


def test_prose_is_left_alone_and_earlier_chunks_are_context(editor, root):
    chunk = "```{r}\n" + "total <- ledger_total(amount)\n" * 5 + "```\n"
    tab = editor.open(root / "a.Rmd", chunk + "to <- lt(am) ledger_")
    assert tab.complete() == [] and tab.suggest(explicit=True) is None and not actions(editor, tab)
    assert tab.expand("shorthand") == "to <- lt(am) ledger_"
    tab.type("```{r}\nto <- lt(am)")
    assert tab.expand("shorthand") == "total <- ledger_total(amount)"


def test_notebook_cells_see_earlier_cells(editor, root):
    notebook = {"uri": (root / "a.ipynb").as_uri(), "version": 1}
    prose, first, last = (
        Tab(editor, f"cell:/a.ipynb#{n}", text)
        for n, text in enumerate(["ledger_prose ledger_", PYTHON, "x = ledger_"])
    )
    cells = [{"kind": 1, "document": prose.uri}, {"kind": 2, "document": last.uri}]
    opened = {"notebookDocument": notebook | {"notebookType": "jupyter-notebook", "cells": cells}}
    editor.server.notify(
        "notebookDocument/didOpen", opened | {"cellTextDocuments": [prose.item("markdown"), last.item("python")]}
    )

    def change(**cells):
        editor.server.notify("notebookDocument/didChange", {"notebookDocument": notebook, "change": {"cells": cells}})

    assert prose.complete() == [] and not {"ledger_total", "ledger_prose"} & set(last.complete())
    change(
        structure={
            "array": {"start": 1, "deleteCount": 0, "cells": [{"kind": 2, "document": first.uri}]},
            "didOpen": [first.item("python")],
        }
    )
    last.send = lambda name, changes: change(textContent=[{"document": name, "changes": changes}])
    last.type("t")
    assert last.complete()[0] == "ledger_total"
    editor.server.notify("notebookDocument/didClose", {"notebookDocument": notebook, "cellTextDocuments": []})
    assert last.complete() == []


def test_only_words_typed_in_full_are_highlighted(editor, root):
    tab = editor.open(root / "a.py", PYTHON + OPENING + TYPED)
    tab.expand()
    tab.type('selfish = "return " # return \n    return ')
    settle(editor)
    [hint] = tab.hints
    assert (hint["message"], hint["severity"], hint["range"]["start"]) == (
        "Type r for return.",
        4,
        tab.position(tab.cursor - 7),
    )
    tab.edit(0, 0, "\n")
    settle(editor)
    assert tab.hints[0]["range"]["start"]["line"] == hint["range"]["start"]["line"] + 1
    tab.edit(len(tab.text) - 2, len(tab.text), "")
    settle(editor)
    assert tab.hints == []


def test_bad_requests_are_answered_and_the_server_goes_on(editor, root):
    tab = editor.open(root / "a.py", PYTHON + OPENING + TYPED)
    for body in (b"{not json", b"[]", b"\xff\xfe", b'{"jsonrpc": "2.0"}', b'{"jsonrpc": "2.0", "id": 0, "result": 1}'):
        editor.server.write(body)
    editor.server.process.stdin.write(b'Content-Length: 5\r\n\r\n{"longer": "than it says"}')
    editor.server.notify(
        "textDocument/didChange",
        {"textDocument": {"uri": "file:///none.py", "version": 1}, "contentChanges": [{"text": ""}]},
    )
    editor.server.notify("textDocument/didOpen", {"textDocument": 3})
    for method, params in [
        ("textDocument/completion", {"position": "here"}),
        ("textDocument/completion", tab.here() | {"position": {"line": -1, "character": 0}}),
        ("stenocode/expand", [1]),
        ("stenocode/expand", tab.here() | {"mode": "fast"}),
        ("workspace/executeCommand", {"command": "none"}),
        ("no/such", {}),
    ]:
        with pytest.raises(StenoError, match="refused"):
            editor.server.request(method, params)
    assert editor.server.request("stenocode/expand", tab.here() | {"textDocument": {"uri": "file:///none.py"}}) is None
    assert tab.expand().strip() == LINE


def test_a_file_past_the_limit_is_skipped_until_it_is_saved_smaller(editor, root):
    tab = editor.open(root / "a.py", "x = 1\n" * (MOST_CHARACTERS // 6 + 1) + PYTHON + "ledger_")
    assert tab.complete() == []
    editor.server.until(lambda: tab.status)
    assert "1,000,000 characters" in tab.status["message"]
    tab.edit(0, tab.text.index("def"), "")
    tab.move(len(tab.text))
    tab.save()
    assert tab.complete()[0] == "ledger_total"
