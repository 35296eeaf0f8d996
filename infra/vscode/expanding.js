// The expand and cycle keys. They take turns, and each line is read as it would have stood had every answer come at once.
const vscode = require("vscode");
const { Anchor, editsInTurn, inTurn, isTouched, linesOf, replace } = require("./edits");
const { showChoices, where } = require("./offers");
const { Opening, emptyIfLeftBlank, indentBelow, indentOf, layOut } = require("./opening");

const answersInTurn = inTurn();
const waiting = new Set(); // The presses that have no answer yet.
const cursors = new WeakMap(); // By editor: the selections `now`, and `before` the last move.

function trackCursors(editor) {
  if (editor) cursors.set(editor, { before: cursors.get(editor)?.now, now: editor.selections });
}

const inOrder = (selections) => [...selections].sort((a, b) => a.active.compareTo(b.active));

/** One key at one cursor. `lines` is the text at that moment; the answers to earlier presses are put into it. */
class Press {
  constructor(document, lines, row) {
    Object.assign(this, { document, lines, row, version: document.version });
    this.start = new Anchor(document, new vscode.Position(row, indentOf(document.lineAt(row).text).length));
    this.earlier = new Map([...waiting].filter((press) => press.document === document).map((press) => [press, press.start.line.lineNumber]));
    waiting.add(this);
  }

  /** `ask` gives the edit: the anchor of a line's first word, the line as it was and as it should be, and how far up. */
  answer(ask, anchors, isOwnStep) {
    return answersInTurn(async () => {
      const edit = await ask();
      if (!edit) return;
      const [old, text] = [edit.old.trim(), edit.text.trim()];
      const plan = () => {
        const own = rewritten(edit.anchor(), old, text);
        return own.length && edit.below ? [...own, ...edit.below()] : own;
      };
      if (!(await editsInTurn(() => replace(this.document, plan, isOwnStep)))) return;
      edit.afterwards?.();
      for (const later of waiting) {
        const row = later.earlier.get(this) - edit.up;
        if (row >= 0) later.lines[row] = later.lines[row].replace(old, () => text);
      }
    }).then(() => {
      waiting.delete(this);
      this.earlier.clear();
      for (const anchor of [this.start, ...anchors]) anchor.release();
    });
  }

  get here() {
    return { textDocument: { uri: this.document.uri.toString() }, position: { line: this.start.line.lineNumber, character: 0 } };
  }
}

/** Replace only the words that differ, if they are still there: the line may have been added to meanwhile. */
function rewritten(anchor, old, text) {
  if (!anchor || old === text) return [];
  let [head, tail] = [0, 0];
  while (old[head] === text[head]) head++;
  while (tail < Math.min(old.length, text.length) - head && old.at(-1 - tail) === text.at(-1 - tail)) tail++;
  const { line, character } = anchor.position;
  const needed = old.length - tail + old.slice(old.length - tail).match(/^\w*/)[0].length;
  if (!anchor.line.text.startsWith(old.slice(0, needed), character)) return [];
  return [[new vscode.Range(line, character + head, line, character + old.length - tail), text.slice(head, text.length - tail)]];
}

/**
 * The key bindings open the next line with VS Code's own command and then call this: a line that the extension opened
 * would come after the keys that a quick typist has pressed meanwhile.
 */
function expandAbove(editor, request, mode) {
  const { document, options } = editor;
  const [lines, now, before] = [linesOf(document), inOrder(editor.selections), inOrder(cursors.get(editor)?.before ?? [])];
  const step = options.insertSpaces ? " ".repeat(options.indentSize) : "\t";
  const openings = now.flatMap(({ active }, index) => {
    const [row, cursor] = [active.line - 1, before.length === now.length ? before[index] : undefined];
    if (row < 0) return [];
    const column = cursor?.isEmpty && cursor.active.line === row - index ? cursor.active.character : lines[row].length;
    emptyIfLeftBlank(document, row + 1);
    return [[row, new Opening(document, row, layOut(document, lines, row, column), step)]];
  });
  const settled = Opening.settled(document, lines);
  const answers = openings.map(([row, opening]) => {
    const press = new Press(document, [...settled], row);
    const [lineBreak, end] = [row, row + 1].map((at) => new Anchor(document, document.lineAt(at).range.end));

    async function ask() {
      await opening.done;
      // One undo takes back the new line and its expansion, so it also takes back one that is still to come.
      const anchor = () => !lineBreak.isUndone && !press.start.isRemoved && press.start;
      if (!anchor()) return undefined;
      const old = press.lines[row].split("\n", 1)[0];
      const atKey = { text: press.lines.join("\n"), line: [...press.lines.slice(0, row), ""].join("\n").split("\n").length - 1 };
      const result = await request("stenocode/expand", { ...press.here, mode, advance: false, atKey });
      // Only a colon or a brace that free typing has added was not there to be laid out at the key.
      const opensBlock = result?.indent && result.newText.split(/[:{]/).length > old.split(/[:{]/).length;
      const below = opensBlock && (() => indentBelow(document, lineBreak.line.lineNumber, end.line.lineNumber, step));
      return result && { anchor, old, text: result.newText, up: 0, below };
    }
    return press.answer(ask, [lineBreak, end], () => isTouched(document, press.version));
  });
  return Promise.all(answers);
}

function cycle(editor, request) {
  const { document } = editor;
  const lines = linesOf(document);
  const answers = [...new Map(editor.selections.map(({ active }) => [active.line, active]))].map(([row, active], index) => {
    const exact = row > 0 && !lines[row].trim(); // The line above is meant, whatever is typed here next.
    const [press, cursor, anchors] = [new Press(document, lines, exact ? row - 1 : row), new Anchor(document, active), []];

    async function ask() {
      const here = exact || cursor.line.lineNumber !== press.start.line.lineNumber ? press.here : where(document, cursor.position);
      cursor.release();
      const near = [here.position.line, Math.max(here.position.line - 1, 0)].map((at) => document.lineAt(at));
      for (const line of near) anchors.push(new Anchor(document, line.range.start.with({ character: indentOf(line.text).length })));
      const result = await request("stenocode/cycle", { ...here, exact });
      const up = result && here.position.line - result.range.start.line;
      if (result?.range.end.character !== (near[up]?.text.length ?? -1)) return undefined;
      const afterwards = () => showChoices(editor, anchors[up].line.lineNumber, result.choices, result.chosen);
      return { anchor: () => !anchors[up].isRemoved && anchors[up], old: near[up].text, text: result.newText, up, afterwards };
    }
    return press.answer(ask, anchors, () => index === 0 || isTouched(document, press.version));
  });
  return Promise.all(answers);
}

/** What is typed before the answer comes is read with the line. */
function expandInPlace(editor, request) {
  const { document } = editor;
  const lines = linesOf(document);
  const answers = [...new Set(editor.selections.map(({ active }) => active.line))].map((row, index) => {
    const press = new Press(document, lines, row);

    async function ask() {
      const [{ text: old, lineNumber }, { version }, { active }] = [press.start.line, document, editor.selection];
      const result = await request("stenocode/expand", { ...(active.line === lineNumber ? where(document, active) : press.here), stay: true });
      const afterwards = () => {
        const cursor = new vscode.Position(lineNumber, result.cursor.character);
        const isStill = !isTouched(document, version) && editor.selections.length === 1 && editor.selection.active.line === lineNumber;
        const wasInside = old.slice(active.character).trim() && !result.newText.endsWith(old.slice(active.character));
        if (isStill && wasInside) editor.selection = new vscode.Selection(cursor, cursor);
      };
      return result && { anchor: () => !press.start.isRemoved && press.start, old, text: result.newText, up: 0, afterwards };
    }
    return press.answer(ask, [], () => index === 0);
  });
  return Promise.all(answers);
}

/** A file that is saved with expansions still to come is saved again with them, unless it has been typed in since. */
function saveAgain({ document, reason }) {
  const { version } = document;
  if (reason !== vscode.TextDocumentSaveReason.Manual || ![...waiting].some((press) => press.document === document)) return;
  answersInTurn(() => {
    if (document.version > version && !isTouched(document, version)) document.save();
  });
}

module.exports = { cycle, expandAbove, expandInPlace, saveAgain, trackCursors };
