// Editing a document in which a person goes on typing. An extension runs in another process, so it is always behind.
const vscode = require("vscode");

const CLOSING = /^\r?\n[ \t]*[)\]}]/;

/** A place in a document, which follows its changes until it is released. It stays after text inserted at it. */
class Anchor {
  constructor(document, position) {
    this.document = document;
    this.offset = document.offsetAt(position);
    this.isRemoved = false; // The character after it.
    this.isUndone = false;
    this.listener = vscode.workspace.onDidChangeTextDocument((event) => {
      if (event.document === document) for (const change of event.contentChanges) this.follow(change, event.reason);
    });
  }

  follow({ rangeOffset, rangeLength, text }, reason) {
    // Closing brackets that are put below a line come after it.
    if (this.offset < rangeOffset || (this.offset === rangeOffset && !rangeLength && CLOSING.test(text))) return;
    if (this.offset >= rangeOffset + rangeLength) {
      this.offset += text.length - rangeLength;
    } else {
      this.offset = rangeOffset;
      this.isRemoved = true;
      this.isUndone ||= reason === vscode.TextDocumentChangeReason.Undo;
    }
  }

  get position() {
    return this.document.positionAt(this.offset);
  }

  get line() {
    return this.document.lineAt(this.position);
  }

  release() {
    this.listener.dispose();
  }
}

/** A function that runs the tasks given to it one at a time, in order. */
function inTurn() {
  let last = Promise.resolve();
  return (task) => (last = last.then(task).catch((error) => console.error("Stenocode:", error)));
}

const ownVersions = new WeakMap(); // By document: the latest versions that our edits have made.
const REMEMBERED = 1000;

function isOwn(document, version) {
  return Boolean(ownVersions.get(document)?.includes(version));
}

/** Whether the person has changed the document since it had that version. */
function isTouched(document, since) {
  for (let version = since + 1; version <= document.version; version++) if (!isOwn(document, version)) return true;
  return false;
}

const linesOf = (document) => document.getText().split(/\r?\n/);

function editorOf(document) {
  return [vscode.window.activeTextEditor, ...vscode.window.visibleTextEditors].find((editor) => editor?.document === document);
}

/**
 * VS Code refuses an edit that typing has overtaken, so `attempt` is called until one is made or it returns nothing.
 * Only one of these may run at a time.
 */
async function persist(document, attempt) {
  while (!document.isClosed) {
    const [version, editor] = [document.version, editorOf(document)];
    const made = attempt(editor);
    if (!made) break;
    if (await made.then(Boolean, () => false)) {
      ownVersions.set(document, [...(ownVersions.get(document) ?? []).slice(-REMEMBERED), version + 1]);
      return true;
    }
    if (document.version === version && editorOf(document) === editor) break;
  }
  return false;
}

/** One attempt at replacements, as [range, text]. They join the last undo step unless `isOwnStep`. */
function offer(document, editor, changes, isOwnStep) {
  if (!changes.length) return undefined;
  if (!editor) {
    const edit = new vscode.WorkspaceEdit();
    for (const [range, text] of changes) edit.replace(document.uri, range, text);
    return vscode.workspace.applyEdit(edit);
  }
  const build = (builder) => changes.forEach(([range, text]) => builder.replace(range, text));
  return editor.edit(build, { undoStopBefore: isOwnStep, undoStopAfter: false });
}

/** Make the replacements that `plan` gives for the document as it is by then. */
function replace(document, plan, isOwnStep = () => false) {
  return persist(document, (editor) => offer(document, editor, plan(), isOwnStep()));
}

module.exports = { Anchor, editorOf, editsInTurn: inTurn(), inTurn, isOwn, isTouched, linesOf, offer, persist, replace };
