// Suggestions and previews. One request serves both, and is made at the key: VS Code itself would ask 50 ms later.
const vscode = require("vscode");
const { Anchor, editsInTurn, replace } = require("./edits");
const { indentOf } = require("./opening");

const beside = vscode.window.createTextEditorDecorationType({
  after: { color: new vscode.ThemeColor("editorGhostText.foreground"), margin: "0 0 0 2ch" },
  rangeBehavior: vscode.DecorationRangeBehavior.ClosedOpen,
});

// Over the line above, since a list of words opens below. The decorations' own options cannot place text.
const ABOVE = "none; position: absolute; left: 0; bottom: 100%; min-width: 100%";
const MOST_COLUMNS = 80; // Of a line and the text beside it.

let asked; // The latest request: its document, version and position, and its `answer`.
let shown; // The `editor` with text beside a `row`, and its offer as `preview` unless it is a list of choices.

const isFor = (request, document, position) => request?.document === document && request.version === document.version && request.position.isEqual(position);
const where = (document, { line, character }) => ({ textDocument: { uri: document.uri.toString() }, position: { line, character } });

const headOf = ({ document, selection: { active } }) => document.lineAt(active).text.slice(0, active.character);

function isWithin(typed, text) {
  let at = 0;
  return [...typed.toLowerCase().replaceAll(" ", "")].every((key) => (at = text.toLowerCase().indexOf(key, at) + 1));
}

/** Until the next answer, a preview stays for a few more letters that it has. Or it would flicker at each key. */
function stays(editor) {
  const head = headOf(editor);
  if (!shown?.preview || shown.editor !== editor || shown.row !== editor.selection.active.line || !head.startsWith(shown.head)) return false;
  return head === shown.head || (/^\w{1,3}$/.test(head.slice(shown.head.length)) && isWithin(head, shown.preview.text));
}

function hide() {
  shown?.editor.setDecorations(beside, []);
  if (shown?.preview) vscode.commands.executeCommand("setContext", "stenocode.previewVisible", false);
  shown = undefined;
}

function show(editor, row, text, preview) {
  if (shown?.editor !== editor || !preview) hide();
  if (preview && !shown?.preview) vscode.commands.executeCommand("setContext", "stenocode.previewVisible", true);
  const { range, text: line } = editor.document.lineAt(row);
  const indent = indentOf(line).replaceAll("\t", " ".repeat(editor.options.tabSize));
  const fits = indent.length + line.trim().length + text.length <= MOST_COLUMNS || row === editor.visibleRanges[0]?.start.line;
  const place = { margin: "0", textDecoration: ABOVE, backgroundColor: new vscode.ThemeColor("editorHoverWidget.background") };
  const after = { contentText: (fits ? text : indent.slice(2) + text).replace(/\s/g, "\u00a0"), ...(fits ? {} : place) };
  editor.setDecorations(beside, [{ range: new vscode.Range(range.end, range.end), renderOptions: { after } }]);
  shown = { editor, row, preview, version: editor.document.version, cursor: editor.selection.active, head: headOf(editor) };
}

function showChoices(editor, row, choices, chosen) {
  show(editor, row, choices.map((choice, index) => (index === chosen ? `[${choice}]` : choice)).join("  "));
}

const hasChoices = (editor) => shown?.editor === editor && !shown.preview && shown.version === editor.document.version;

function ask(document, position, request) {
  if (isFor(asked, document, position)) return asked.answer;
  const own = { document, position, version: document.version };
  own.answer = request("stenocode/offer", where(document, position)).catch(() => null);
  asked = own;
  own.answer.then((offer) => {
    const editor = vscode.window.activeTextEditor;
    if (asked !== own || editor?.document !== document || hasChoices(editor)) return;
    const isDue = offer?.isPreview && isFor(own, document, editor.selection.active) && !own.isDismissed;
    isDue ? show(editor, position.line, `→ ${offer.text.trim()}`, offer) : hide();
  });
  return own.answer;
}

const versions = new WeakMap(); // By document: the version at its last move.

/** Only typing is answered. Another move just lets the server read ahead. */
function moved({ textEditor: editor, selections, kind }, request, notify) {
  const { document, selection } = editor;
  const hasTyped = (versions.get(document) ?? 1) !== document.version && kind !== vscode.TextEditorSelectionChangeKind.Mouse;
  versions.set(document, document.version);
  if (hasChoices(editor) && shown.cursor.isEqual(selection.active)) return;
  if (!stays(editor)) hide();
  if (selections.length > 1 || !selection.isEmpty) return hide();
  hasTyped ? ask(document, selection.active, request) : notify("stenocode/cursor", where(document, selection.active));
}

const accepted = (offer) => ({ title: "Accepted", command: "stenocode.accepted", arguments: [offer.id] });

async function suggestions(document, position, request) {
  const offer = await ask(document, position, request);
  return offer && !offer.isPreview ? [new vscode.InlineCompletionItem(offer.text, new vscode.Range(position, position), accepted(offer))] : [];
}

/** What is typed before the edit is made stays after it. */
async function take(editor, request) {
  const { document, selection } = editor;
  const offer = stays(editor) && shown.preview;
  if (!offer) return;
  hide();
  const { text } = document.lineAt(selection.active);
  const indent = indentOf(text).length;
  const [start, typed] = [new Anchor(document, selection.active.with({ character: indent })), text.slice(indent, selection.active.character)];
  const plan = () => {
    const { position } = start;
    const isThere = !start.isRemoved && start.line.text.startsWith(typed, position.character);
    return isThere ? [[new vscode.Range(position, position.translate(0, typed.length)), offer.text.trimStart()]] : [];
  };
  const isMade = await editsInTurn(() => replace(document, plan, () => true));
  start.release();
  if (isMade) await request("workspace/executeCommand", accepted(offer));
}

function dismiss() {
  if (asked) asked.isDismissed = true;
  hide();
}

module.exports = { dismiss, hide, moved, showChoices, suggestions, take, where };
