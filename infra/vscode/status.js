// The status bar's item, and the contexts that decide whether our keys apply.
const vscode = require("vscode");

const MENU = [
  ["Pause or resume", "stenocode.pause"],
  ["Tutorial", "stenocode.tutorial"],
  ["Words of letters mode", "stenocode.letters"],
  ["Settings", "workbench.action.openSettings", "stenocode"],
];

class Status {
  /** `isServed` takes a document. */
  constructor(isServed) {
    Object.assign(this, { isServed, byUri: new Map(), saved: 0, isRunning: false });
    this.item = vscode.window.createStatusBarItem("stenocode.status", vscode.StatusBarAlignment.Right);
    Object.assign(this.item, { name: "Stenocode", command: "stenocode.menu" });
  }

  /** Whether the active document gets offers and keys. */
  get isActive() {
    const document = vscode.window.activeTextEditor?.document;
    return Boolean(document && this.isServed(document) && !this.isMissing && this.byUri.get(document.uri.toString())?.isOn !== false);
  }

  update(fields = {}) {
    Object.assign(this, fields);
    const document = vscode.window.activeTextEditor?.document;
    const status = this.isRunning ? this.byUri.get(document?.uri.toString()) : { message: "Stenocode is not running." };
    const marks = document ? vscode.languages.getDiagnostics(document.uri) : [];
    const hasMarks = marks.some(({ source, severity }) => source === "stenocode" && severity === vscode.DiagnosticSeverity.Information);
    vscode.commands.executeCommand("setContext", "stenocode.active", this.isActive);
    vscode.commands.executeCommand("setContext", "stenocode.hasMarks", hasMarks);
    const [icon, text] = status?.isOn === false ? ["debug-pause", "Stenocode is off"] : status?.busy ? ["sync~spin", status.busy] : [status?.message ? "warning" : "keyboard", status?.model ?? "Stenocode"];
    this.item.text = `$(${icon}) ${text.replaceAll("$(", "\\$(")}${this.saved ? `, ${this.saved} keys saved` : ""}`;
    this.item.tooltip = status?.message ?? (status?.model ? `Stenocode answers with: ${status.model}` : "Stenocode");
    document && this.isServed(document) ? this.item.show() : this.item.hide();
  }
}

async function menu() {
  const label = await vscode.window.showQuickPick(MENU.map(([name]) => name));
  if (label) await vscode.commands.executeCommand(...MENU.find(([name]) => name === label).slice(1));
}

module.exports = { Status, menu };
