// Answers vscode.js on a socket beside the workspace's folder.
const { createServer } = require("node:net");
const { createInterface } = require("node:readline");
const vscode = require("vscode");

const editor = () => vscode.window.activeTextEditor;
const text = () => editor().document.getText().replaceAll("\r\n", "\n");

const calls = {
  text,
  line: (row) => editor().document.lineAt(row).text,
  open: (path) => vscode.window.showTextDocument(vscode.Uri.file(path), { preview: false }).then(() => null),
  async close() {
    await editor().document.save();
    await vscode.commands.executeCommand("workbench.action.closeActiveEditor");
  },
  async put(wanted, row, column) {
    await vscode.commands.executeCommand("hideSuggestWidget");
    for (let old; (old = text()) !== wanted; ) {
      let [head, tail] = [0, 0];
      while (old[head] === wanted[head]) head++;
      while (tail < Math.min(old.length, wanted.length) - head && old.at(-1 - tail) === wanted.at(-1 - tail)) tail++;
      const place = (lines) => new vscode.Position(lines.length - 1, lines.at(-1).length);
      const range = new vscode.Range(...[head, old.length - tail].map((at) => place(old.slice(0, at).split("\n"))));
      await editor().edit((builder) => builder.replace(range, wanted.slice(head, wanted.length - tail)));
    }
    editor().selection = new vscode.Selection(row, column, row, column);
    editor().revealRange(editor().selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    await vscode.commands.executeCommand("workbench.action.focusActiveEditorGroup");
  },
};

exports.activate = () => {
  createServer(async (socket) => {
    for await (const line of createInterface(socket)) {
      const [name, ...given] = JSON.parse(line);
      socket.write(`${JSON.stringify((await calls[name](...given)) ?? null)}\n`);
    }
  }).listen(`${vscode.workspace.workspaceFolders[0].uri.fsPath}.socket`);
};
