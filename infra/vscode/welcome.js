// What a newcomer needs: finding `steno`, the tutorial, and the words of letters mode.
const { accessSync, constants, statSync } = require("node:fs");
const { homedir } = require("node:os");
const { delimiter, join } = require("node:path");
const vscode = require("vscode");
const { where } = require("./offers");

const KEYS = { expand: "Alt+J", accept: "Tab", cycle: "Alt+K", confirm: "Alt+Y", in_place: "Alt+I" };

function isProgram(path) {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The path of the command, or nothing once the person has been told. */
function findCommand() {
  const configuration = vscode.workspace.getConfiguration("stenocode");
  const name = configuration.get("path").replace(/^~(?=[\\/])/, homedir);
  const paths = /[\\/]/.test(name) ? [name] : (process.env.PATH ?? "").split(delimiter).filter(Boolean).map((folder) => join(folder, name));
  const found = paths.flatMap((path) => [path, `${path}.exe`]).find(isProgram);
  if (found) return found;
  const message = `Stenocode cannot find "${name}". Install it with "pip install ." in its checkout, or pick it: "make run" puts it in .venv/bin.`;
  vscode.window.showErrorMessage(message, "Pick steno…").then(async (picks) => {
    const [file] = (picks && (await vscode.window.showOpenDialog({ title: "The steno command" }))) || [];
    if (file) await configuration.update("path", file.fsPath, vscode.ConfigurationTarget.Global);
  });
  return undefined;
}

function here() {
  const editor = vscode.window.activeTextEditor;
  return editor ? where(editor.document, editor.selection.active) : null;
}

async function tutorial(request) {
  const page = await request("stenocode/tutorial", here() && { ...here(), keys: KEYS });
  if (!page) return;
  const document = await vscode.workspace.openTextDocument({ language: page.language, content: page.text });
  await vscode.window.showTextDocument(document, { selection: new vscode.Range(page.line, 0, page.line, 0) });
}

function offerTutorialOnce(state) {
  if (state.get("hasOfferedTutorial")) return;
  state.update("hasOfferedTutorial", true);
  vscode.window
    .showInformationMessage("Stenocode is on. See what it does, on your own code, in two minutes?", "Start")
    .then((starts) => starts && vscode.commands.executeCommand("stenocode.tutorial"));
}

async function letters(request) {
  const items = Object.entries((await request("stenocode/letters", here())) ?? {}).map(([label, words]) => ({ label, description: words.join(" ") }));
  await vscode.window.showQuickPick(items, { placeHolder: "In letters mode, each of these words is its first letter", matchOnDescription: true });
}

module.exports = { findCommand, here, letters, offerTutorialOnce, tutorial };
