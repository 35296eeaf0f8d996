// Starts `steno lsp` and binds its keys.
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");
const expanding = require("./expanding");
const offers = require("./offers");
const { Status, menu } = require("./status");
const welcome = require("./welcome");

const SETTINGS = ["mode", "suggestions", "previews", "completion", "highlight", "delay", "languages", "learning", "telemetry"];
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
let status;
let state; // What is kept from one start to the next.
let started; // Settles when the server runs, or has failed to.

function settings() {
  const configuration = vscode.workspace.getConfiguration("stenocode");
  return Object.fromEntries(SETTINGS.map((name) => [name, configuration.get(name)]));
}

/** VS Code tells of no other provider, so this goes by the extensions that have started for the language. */
function hasLanguageServer(language) {
  const serves = ({ id, isActive, packageJSON: { activationEvents, categories } }) =>
    isActive && id !== "stenocode.stenocode" && categories?.includes("Programming Languages") && activationEvents?.includes(`onLanguage:${language}`);
  return vscode.extensions.all.some(serves);
}

/** What was asked for by hand, or continues a selected word of the list, goes the protocol's own way. */
function provideInlineCompletionItems(document, position, context, token, next) {
  const isPlain = context.triggerKind === vscode.InlineCompletionTriggerKind.Automatic && !context.selectedCompletionInfo;
  return isPlain ? offers.suggestions(document, position, request) : next(document, position, context, token);
}

/** The server drops a request that typing has overtaken. VS Code would not ask again before the next word. */
async function provideCompletionItem(document, position, context, token, next) {
  const version = document.version;
  notify("stenocode/beside", { ...offers.where(document, position), isBeside: hasLanguageServer(document.languageId) });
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
  const command = welcome.findCommand();
  status.update({ isMissing: !command });
  if (!command) return;
  // The status bar's item shows the progress.
  const middleware = { provideCompletionItem, provideInlineCompletionItems, handleWorkDoneProgress() {} };
  const options = { documentSelector: [...DOCUMENTS, ...CELLS], initializationOptions: settings, middleware };
  client = new LanguageClient("stenocode", "Stenocode", { command, args: ["lsp"] }, options);
  client.onNotification("$/stenocode/status", (fields) => {
    status.byUri.set(fields.uri, fields);
    status.update();
    if (fields.model && !fields.busy) welcome.offerTutorialOnce(state);
  });
  client.onNotification("$/stenocode/saved", ({ keys }) => status.update({ saved: keys }));
  client.onDidChangeState(() => status.update({ isRunning: client.isRunning(), saved: 0 }));
  started = client.start().catch(() => {}); // The client has said why.
  await started;
  status.update({ isRunning: client.isRunning() });
}

async function stop() {
  status.byUri.clear();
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
  return client?.isRunning() ? client.sendRequest(method, params) : null;
}

function notify(method, params) {
  if (client?.isRunning()) client.sendNotification(method, params);
}

function expandAbove(mode) {
  const editor = vscode.window.activeTextEditor;
  return editor && expanding.expandAbove(editor, request, mode);
}

async function expand(mode) {
  await vscode.commands.executeCommand("editor.action.insertLineAfter");
  await expandAbove(mode);
}

function inEditor(run) {
  return () => vscode.window.activeTextEditor && run(vscode.window.activeTextEditor, request);
}

const cycle = inEditor(expanding.cycle);

async function pause() {
  offers.hide();
  await request("workspace/executeCommand", { command: "stenocode.togglePause" });
}

function confirm() {
  return request("workspace/executeCommand", { command: "stenocode.keepGuess", arguments: [welcome.here()] });
}

async function dismiss() {
  await vscode.commands.executeCommand("editor.action.inlineSuggest.hide");
  offers.dismiss();
  notify("stenocode/dismissed", {});
}

function configurationChanged(event) {
  if (event.affectsConfiguration("stenocode.path")) return restart();
  if (event.affectsConfiguration("stenocode")) notify("workspace/didChangeConfiguration", { settings: { stenocode: settings() } });
}

function selectionChanged(event) {
  expanding.trackCursors(event.textEditor);
  if (event.textEditor === vscode.window.activeTextEditor && status.isActive) offers.moved(event, request, notify);
}

function editorChanged(editor) {
  expanding.trackCursors(editor);
  offers.hide();
  status.update();
  if (editor && status.isActive) notify("stenocode/cursor", welcome.here());
}

async function activate(context) {
  state = context.globalState;
  status = new Status((document) => Boolean(vscode.languages.match([...DOCUMENTS, ...CELLS], document)));
  const commands = {
    expand: () => expand(),
    expandLetters: () => expand("letters"),
    expandShorthand: () => expand("shorthand"),
    expandAbove,
    expandInPlace: inEditor(expanding.expandInPlace),
    cycle,
    // VS Code holds back the first call of a command that is in its palette, and keys would overtake that.
    cycleAtOnce: cycle,
    expandInPlaceAtOnce: inEditor(expanding.expandInPlace),
    takePreview: inEditor(offers.take),
    tutorial: () => welcome.tutorial(request),
    letters: () => welcome.letters(request),
    confirm,
    dismiss,
    menu,
    pause,
    restart,
  };
  context.subscriptions.push(
    status.item,
    vscode.window.onDidChangeActiveTextEditor(editorChanged),
    vscode.window.onDidChangeTextEditorSelection(selectionChanged),
    vscode.languages.onDidChangeDiagnostics(() => status.update()),
    vscode.workspace.onWillSaveTextDocument(expanding.saveAgain),
    vscode.workspace.onDidChangeConfiguration(configurationChanged),
    ...Object.entries(commands).map(([name, run]) => vscode.commands.registerCommand(`stenocode.${name}`, run)),
  );
  expanding.trackCursors(vscode.window.activeTextEditor);
  start(); // Not awaited: VS Code would hold back commands until the server has answered.
}

module.exports = { activate, deactivate: stop };
