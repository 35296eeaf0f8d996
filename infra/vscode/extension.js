// Starts `steno lsp` and binds its keys.
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");
const expanding = require("./expanding");

const SETTINGS = ["mode", "suggestions", "completion", "highlight", "telemetry"];
const LANGUAGES = [
  ...["python", "java", "javascript", "javascriptreact", "typescript", "typescriptreact", "go", "r"],
  ...["rmd", "quarto", "rsweave", "vue", "svelte"],
];
const DOCUMENTS = [
  ...["file", "untitled"].flatMap((scheme) => LANGUAGES.map((language) => ({ scheme, language }))),
  // Without their own extensions, these are plain text to VS Code.
  { scheme: "file", pattern: "**/*.{Rmd,rmd,qmd,Rnw,rnw,vue,svelte}" },
];
const CELLS = LANGUAGES.map((language) => ({ notebook: "*", language }));

let client;
let statusItem;
let started; // Settles when the server runs, or has failed to.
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
  vscode.commands.executeCommand("setContext", "stenocode.active", served);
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
  started = client.start().catch(() => {
    vscode.window.showErrorMessage(`Stenocode could not run "${command}"; install it, or set stenocode.path.`);
  });
  showStatus();
  await started;
  showStatus();
}

async function stop() {
  statuses.clear();
  await started;
  if (client?.isRunning()) await client.stop();
}

async function restart() {
  await stop();
  await start();
}

/** A key that is pressed while the server starts gets its answer too. */
async function request(method, params) {
  await started;
  return client.isRunning() ? client.sendRequest(method, params) : null;
}

function expandAbove(mode) {
  const editor = vscode.window.activeTextEditor;
  return editor && expanding.expandAbove(editor, request, mode);
}

async function expand(mode) {
  await vscode.commands.executeCommand("editor.action.insertLineAfter");
  await expandAbove(mode);
}

function cycle() {
  const editor = vscode.window.activeTextEditor;
  return editor && expanding.cycle(editor, request);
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
    // VS Code holds back the first call of a command that is in its palette, and keys would overtake that.
    cycleAtOnce: cycle,
    dismiss,
    restart,
  };
  context.subscriptions.push(
    statusItem,
    vscode.window.onDidChangeActiveTextEditor(showStatus),
    vscode.window.onDidChangeActiveTextEditor(expanding.trackCursors),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => expanding.trackCursors(textEditor)),
    vscode.workspace.onWillSaveTextDocument(expanding.saveAgain),
    vscode.workspace.onDidChangeConfiguration(configurationChanged),
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(`stenocode.${name}`, run)),
  );
  expanding.trackCursors(vscode.window.activeTextEditor);
  start(); // Not awaited: VS Code would hold back commands until the server has answered.
}

module.exports = { activate, deactivate: stop };
