// The line that the expand key has opened. Its indentation never waits for the server: the keys that follow build on it.
const vscode = require("vscode");
const { Anchor, editorOf, editsInTurn, isOwn, linesOf, offer, persist, replace } = require("./edits");

const STRING = /(["'`])(?:\\.|(?!\1)[^\\])*\1/g;
const CLOSERS = /^\s*[)\]}][\s)\]};:,]*$/;
const PIPE = /(?:%>%|\|>|\+)$/;
const BRACELESS = /^\s*(?:\} )?(?:(?:e\w* )?(?:if?|fo?r?|wh?i?l?e?) \(.*\)|e(?:l|ls|lse)?)$/; // Abbreviated or not.

const indentOf = (line) => line.match(/^[ \t]*/)[0];

// Documents with chunks: their extensions or ids, the lines that open or close a chunk, and the language that one opens.
const HOSTS = [
  [/\.(?:rmd|qmd) |(?: rmd| quarto)$/i, /^\s*```/, (fence) => fence.match(/```+\s*\{\s*(\w+)/)?.[1].toLowerCase()],
  [/\.rnw | rsweave$/i, /^\s*(?:<<.*>>=|@\s*(?:%|$))/, (fence) => (fence.includes(">>=") ? "r" : undefined)],
  [/\.(?:vue|svelte) |(?: vue| svelte)$/i, /^\s*<script\b|<\/script/, (fence) => (fence.includes("</script") ? undefined : "javascript")],
];

/** The language of a row, or nothing outside a document's chunks. */
function languageAt(document, lines, row) {
  const [, isFence, languageOf] = HOSTS.find(([name]) => name.test(`${document.uri.path} ${document.languageId}`)) ?? [];
  if (!isFence) return document.languageId;
  const fence = lines.slice(0, row + 1).findLast((line) => isFence.test(line));
  return fence && fence !== lines[row] ? languageOf(fence) : undefined;
}

/** The text with its strings emptied, or nothing if it ends inside a string, and its comment. */
function codeOf(text, language) {
  const [code, comment] = text.replace(STRING, "0").split(["python", "r"].includes(language) ? "#" : /\/[/*]|^\s*\*/);
  return /["'`]/.test(code) ? { code: "" } : { code: code.trimEnd(), comment };
}

/** Whether the code is the head of a block without braces. In `if (a) f()` the body is there already. */
function awaitsBody(code) {
  if (!BRACELESS.test(code)) return false;
  const brackets = code.replace(/\\./g, "").match(/[()]/g) ?? [];
  let depth = 0;
  return brackets.slice(0, -1).every((bracket) => (depth += bracket === "(" ? 1 : -1) > 0);
}

/**
 * How the line at `row` is broken: what stays on it, the closing brackets that go below the new line, and whether that
 * line is a level deeper or leaves a block without braces. VS Code's rules know neither abbreviations nor the cursor.
 */
function layOut(document, lines, row, column) {
  const [line, language] = [lines[row], languageAt(document, lines, row)];
  const plain = { head: line, closers: "" };
  if (!language) return plain;
  const [head, rest] = [line.slice(0, column), line.slice(column).trimStart()];
  const inner = codeOf(head, language);
  // `x[1, ]` is whole in R.
  if (CLOSERS.test(rest) && inner.comment === undefined && /[([{,]$/.test(inner.code) && inner.code.at(-1) + rest[0] !== ",]") {
    return { head, closers: rest, isDeeper: true };
  }
  const [code, above] = [line, lines[row - 1] ?? ""].map((text) => codeOf(text, language).code);
  const hasBraces = !["python", "r"].includes(language);
  const startsPipe = language === "r" && PIPE.test(code) && !PIPE.test(above);
  if (code.endsWith(":") || (hasBraces && awaitsBody(code)) || startsPipe) return { ...plain, isDeeper: true };
  return { ...plain, leavesBlock: hasBraces && awaitsBody(above) && code.endsWith(";") };
}

/** A layout that is yet to be given to a line, and to all that has been typed below it since the key. */
class Opening {
  static waiting = new Set();

  constructor(document, row, layout, step) {
    Object.assign(this, { document, step, ...layout });
    [this.own, this.given] = [row, row + 1].map((at) => indentOf(document.lineAt(at).text));
    [this.lineBreak, this.end] = [row, row + 1].map((at) => new Anchor(document, document.lineAt(at).range.end));
    Opening.waiting.add(this);
    this.done = editsInTurn(() => this.arrange()).then(() => {
      Opening.waiting.delete(this);
      for (const anchor of [this.lineBreak, this.end]) anchor.release();
    });
  }

  /** The document's lines with every waiting layout. Each keeps its index, so one may hold a line break. */
  static settled(document, lines) {
    const result = [...lines];
    for (const opening of [...Opening.waiting].filter((each) => each.document === document)) {
      const own = result.map((line) => line.split("\n", 1)[0]);
      for (const [row, from, to, text] of opening.changes(own).reverse()) result[row] = result[row].slice(0, from) + text + result[row].slice(to);
    }
    return result;
  }

  /** What these lines lack, as [row, from, to, text]. */
  changes(lines) {
    if (this.lineBreak.isRemoved) return [];
    const [row, last] = [this.lineBreak.line.lineNumber, this.end.line.lineNumber];
    // An earlier line's layout may have moved both lines since the key.
    const own = indentOf(lines[row]);
    const given = own.slice(0, Math.max(0, own.length + this.given.length - this.own.length)) + this.given.slice(this.own.length);
    const wanted = this.isDeeper ? own + this.step : this.leavesBlock ? indentOf(lines[row - 1] ?? "") : given;
    const rows = Array.from({ length: last - row }, (_, index) => row + 1 + index).filter((at) => lines[at] || at === last);
    const isAsGiven = rows.length && given !== wanted && indentOf(lines[rows[0]]) === given;
    const changes = rows.filter((at) => isAsGiven && lines[at].startsWith(given)).map((at) => reindented(at, given, wanted));
    if (!this.isSplit(lines[row])) return changes;
    changes.unshift([row, own.length + this.head.trimStart().length, lines[row].length, ""]);
    if (this.isAppending && lines[last + 1]?.trimStart().startsWith(this.closers)) return [...changes, reindented(last + 1, indentOf(lines[last + 1]), own)];
    return [...changes, [last, lines[last].length, lines[last].length, `\n${own}${this.closers}`]];
  }

  isSplit(line) {
    const [text, head] = [line.trimStart(), this.head.trimStart()];
    return Boolean(this.closers) && text.startsWith(head) && text.slice(head.length).trimStart() === this.closers;
  }

  /** An ordinary edit at the cursor would push it along, and at the document's end there is no other place to insert. */
  async arrange() {
    const { document } = this;
    let [isSnippet, isPushed] = [false, false];
    const attempt = (editor) => {
      const [changes, end] = [this.changes(linesOf(document)), document.lineAt(document.lineCount - 1).range.end];
      const isAppended = changes.some(([row, , , text]) => text[0] === "\n" && row === end.line);
      isPushed = isAppended && Boolean(editor?.selections.some(({ active }) => active.isEqual(end)));
      isSnippet = isPushed && editor.selections.length === 1;
      if (isSnippet) {
        this.isAppending = true;
        const snippet = new vscode.SnippetString("$0\n").appendText(this.closers);
        return editor.insertSnippet(snippet, end, { undoStopBefore: false, undoStopAfter: false });
      }
      const ranged = changes.map(([row, from, to, text]) =>
        text[0] === "\n" && row < end.line ? [new vscode.Range(row + 1, 0, row + 1, 0), `${text.slice(1)}\n`] : [new vscode.Range(row, from, row, to), text],
      );
      return offer(document, editor, ranged, false);
    };
    let isMade = await persist(document, attempt);
    if (isMade && isSnippet) isMade = await persist(document, attempt); // The snippet has only added the brackets.
    if (isMade && isPushed && !isSnippet) takeCursorBack(editorOf(document));
  }
}

/** Only the difference is inserted or removed, so that a cursor in the indentation stays a cursor, at its end. */
function reindented(row, given, wanted) {
  const kept = wanted.startsWith(given) ? given.length : given.startsWith(wanted) ? wanted.length : 0;
  return [row, kept, given.length, wanted.slice(kept)];
}

/** The edits that put the rows after `row`, up to `last`, one step deeper, unless they are deeper already. */
function indentBelow(document, row, last, step) {
  const lines = linesOf(document);
  const own = indentOf(lines[row]);
  const rows = Array.from({ length: last - row }, (_, index) => row + 1 + index).filter((at) => lines[at] || at === last);
  if (!rows.length || indentOf(lines[rows[0]]) !== own) return [];
  return rows.filter((at) => lines[at].startsWith(own)).map((at) => [new vscode.Range(at, own.length, at, own.length), step]);
}

/** One of several cursors has been pushed past the closing brackets at the document's end. */
function takeCursorBack(editor) {
  const last = editor.document.lineCount - 1;
  const back = editor.document.lineAt(last - 1).range.end;
  editor.selections = editor.selections.map((each) => (each.active.line === last ? new vscode.Selection(back, back) : each));
}

/** VS Code empties a new line that is left blank, but forgets to if an expansion comes in between. */
function emptyIfLeftBlank(document, row) {
  const end = new Anchor(document, document.lineAt(row).range.end);
  const above = new Anchor(document, document.lineAt(row - 1).range.end);
  let isDone = false;
  const listener = vscode.workspace.onDidChangeTextDocument(({ document: changed, contentChanges, reason }) => {
    if (changed !== document || !contentChanges.length) return;
    const { version } = document;
    const isLeft = end.line.lineNumber > above.line.lineNumber + 1 || contentChanges.every(({ range }) => range.end.line !== end.line.lineNumber);
    editsInTurn(async () => {
      if (isDone || isOwn(document, version)) return;
      isDone = true;
      listener.dispose();
      await replace(document, () => {
        if (!isLeft || reason || above.isRemoved) return [];
        const line = document.lineAt(above.line.lineNumber + 1);
        const hasCursor = editorOf(document)?.selections.some(({ active }) => active.line === line.lineNumber);
        return line.text && line.isEmptyOrWhitespace && !hasCursor ? [[line.range, ""]] : [];
      });
      [end, above].forEach((anchor) => anchor.release());
    });
  });
}

module.exports = { Opening, emptyIfLeftBlank, indentBelow, indentOf, layOut };
