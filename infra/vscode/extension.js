// Starts `steno lsp` and binds its keys. Everything else happens in the server.
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const SETTINGS = ["mode", "suggestions", "completion", "highlight", "telemetry"];
const LANGUAGES = ["python", "java", "javascript", "javascriptreact", "r", "rmd", "quarto"];
const DOCUMENTS = [
  ...["file", "untitled"].flatMap((scheme) => LANGUAGES.map((language) => ({ scheme, language }))),
  // Without their own extensions, these two are plain text to VS Code.
  { scheme: "file", pattern: "**/*.{Rmd,rmd,qmd}" },
];
const CELLS = LANGUAGES.map((language) => ({ notebook: "*", language }));
const ATTEMPTS = 50;

let client;
let statusItem;
let wasInBraces = false;
const statuses = new Map(); // By document URI.

function settings() {
  const configuration = vscode.workspace.getConfiguration("stenocode");
  return Object.fromEntries(SETTINGS.map((name) => [name, configuration.get(name)]));
}

function showStatus() {
  const document = vscode.window.activeTextEditor?.document;
  const served = Boolean(document && vscode.languages.match([...DOCUMENTS, ...CELLS], document));
  const running = Boolean(client?.isRunning());
  const status = running && served ? statuses.get(document.uri.toString()) : undefined;
  vscode.commands.executeCommand("setContext", "stenocode.active", running && served);
  statusItem.text = status?.model ? `$(keyboard) ${status.model}` : `$(${status || !running ? "warning" : "keyboard"}) Stenocode`;
  statusItem.tooltip = running ? (status?.message ?? `Stenocode: ${settings().mode} mode`) : "Stenocode is not running.";
  served ? statusItem.show() : statusItem.hide();
}

/** The server drops a request that typing has overtaken. VS Code would not ask again before the next word. */
async function provideCompletionItem(document, position, context, token, next) {
  const version = document.version;
  const list = await next(document, position, context, token);
  const editor = vscode.window.activeTextEditor;
  if (document.version !== version && !token.isCancellationRequested && editor?.document === document) {
    const { line, character } = editor.selection.active;
    const typed = line === position.line ? document.lineAt(line).text.slice(position.character, character) : "";
    if (/^[\w$]+$/.test(typed)) vscode.commands.executeCommand("editor.action.triggerSuggest", { auto: true });
  }
  return list;
}

async function start() {
  const command = vscode.workspace.getConfiguration("stenocode").get("path");
  client = new LanguageClient(
    "stenocode",
    "Stenocode",
    { command, args: ["lsp"] },
    { documentSelector: [...DOCUMENTS, ...CELLS], initializationOptions: settings, middleware: { provideCompletionItem } },
  );
  client.onNotification("$/stenocode/status", (status) => {
    statuses.set(status.uri, status);
    showStatus();
  });
  client.onDidChangeState(showStatus);
  try {
    await client.start();
  } catch {
    vscode.window.showErrorMessage(`Stenocode could not run "${command}"; install it, or set stenocode.path.`);
  }
  showStatus();
}

async function stop() {
  statuses.clear();
  if (client?.isRunning()) await client.stop();
}

async function restart() {
  await stop();
  await start();
}

/** Ask for an edit and apply it. While the person types on, answers are for old versions: ask again, if `wanted`. */
async function edit(editor, method, params, { wanted = () => true, undoStopBefore = true } = {}) {
  const { document } = editor;
  for (let attempt = 0; attempt < ATTEMPTS && wanted(); attempt++) {
    const version = document.version;
    const result = await client.sendRequest(method, { textDocument: { uri: document.uri.toString() }, ...params });
    if (document.version !== version) continue;
    if (!result) return;
    const range = client.protocol2CodeConverter.asRange(result.range);
    const change = (builder) => {
      builder.replace(range, result.newText);
      if (result.indent) builder.insert(new vscode.Position(range.end.line + 1, 0), result.indent);
    };
    if (await editor.edit(change, { undoStopBefore, undoStopAfter: true })) return;
  }
}

/**
 * The key bindings open the next line with VS Code's own commands and then call this. An extension runs in another
 * process, so a line that it opened would come after the keys that a quick typist has pressed meanwhile.
 */
async function expandAbove(mode) {
  const editor = vscode.window.activeTextEditor;
  const row = editor ? editor.selection.active.line - 1 : -1;
  if (row < 0 || !client?.isRunning()) return;
  const line = () => row < editor.document.lineCount && editor.document.lineAt(row).text;
  const typed = line();
  const params = { position: { line: row, character: typed.length }, mode, advance: false };
  await edit(editor, "stenocode/expand", params, { wanted: () => line() === typed, undoStopBefore: false });
}

/** Whether the cursor is in a block that was closed automatically, which the expand key opens up as Enter does. */
function inBraces(editor) {
  if (!editor || editor.document.languageId === "python") return false;
  const { line, character } = editor.selection.active;
  return character > 0 && editor.document.lineAt(line).text.startsWith("{}", character - 1);
}

function trackBraces() {
  const now = inBraces(vscode.window.activeTextEditor);
  if (now !== wasInBraces) vscode.commands.executeCommand("setContext", "stenocode.inBraces", (wasInBraces = now));
}

async function expand(mode) {
  const open = inBraces(vscode.window.activeTextEditor) ? ["type", { text: "\n" }] : ["editor.action.insertLineAfter"];
  await vscode.commands.executeCommand(...open);
  await expandAbove(mode);
}

async function cycle() {
  const editor = vscode.window.activeTextEditor;
  if (editor && client?.isRunning()) await edit(editor, "stenocode/cycle", {});
}

async function dismiss() {
  await vscode.commands.executeCommand("editor.action.inlineSuggest.hide");
  await client.sendNotification("stenocode/dismissed", {});
}

function configurationChanged(event) {
  if (event.affectsConfiguration("stenocode.path")) return restart();
  if (event.affectsConfiguration("stenocode") && client?.isRunning()) {
    client.sendNotification("workspace/didChangeConfiguration", { settings: { stenocode: settings() } });
    showStatus();
  }
}

async function activate(context) {
  statusItem = vscode.window.createStatusBarItem("stenocode.status", vscode.StatusBarAlignment.Right);
  statusItem.name = "Stenocode";
  statusItem.command = { title: "Settings", command: "workbench.action.openSettings", arguments: ["stenocode"] };
  const commands = {
    expand: () => expand(),
    expandLetters: () => expand("letters"),
    expandShorthand: () => expand("shorthand"),
    expandAbove,
    cycle,
    dismiss,
    restart,
  };
  context.subscriptions.push(
    statusItem,
    vscode.window.onDidChangeActiveTextEditor(showStatus),
    vscode.window.onDidChangeActiveTextEditor(trackBraces),
    vscode.window.onDidChangeTextEditorSelection(trackBraces),
    vscode.workspace.onDidChangeConfiguration(configurationChanged),
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(`stenocode.${name}`, run)),
  );
  await start();
}

module.exports = { activate, deactivate: stop };
