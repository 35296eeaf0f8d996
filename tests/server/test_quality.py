import stenocode
from stenocode.server.client import Editor
from tests.engine import quality


def test_unseen_lines_come_out_right_through_the_real_server(model_home, project):
    with Editor(project) as editor:

        def answer(task, language, extension, above, typed):
            tab = editor.open(project / f"new.{extension}", above + typed)
            if task == "complete":
                found = next((word for word in tab.complete() if not typed.endswith(word)), None)
            else:
                found = tab.expand(task)
            tab.close()
            return found

        reached = quality.accuracy(answer, stenocode.load().abbreviations)
    assert quality.under(quality.FLOORS, reached) == {}
