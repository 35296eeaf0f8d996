// For `benchmarks.lexers`. Only the parser can tell a regular expression or JSX, so it finds the literals first.
const fs = require("fs");
const ts = require("typescript");

const KINDS = ts.SyntaxKind;
const isLiteral = ({ kind }) => kind >= KINDS.StringLiteral && kind <= KINDS.TemplateTail;
const COMMENTS = [KINDS.SingleLineCommentTrivia, KINDS.MultiLineCommentTrivia, KINDS.ShebangTrivia];

function spans(path) {
  const text = fs.readFileSync(path, "utf8");
  const file = ts.createSourceFile(path, text, { languageVersion: ts.ScriptTarget.Latest, jsDocParsingMode: ts.JSDocParsingMode.ParseNone });
  if (file.parseDiagnostics.length) return ["invalid"];
  const [found, rest, waiting] = [[], text.split(""), [file]];
  while (waiting.length) {
    const node = waiting.pop();
    if (isLiteral(node)) {
      const start = node.kind === KINDS.JsxText ? node.pos : node.getStart(file);
      found.push("s", start, node.end);
      rest.fill(";", start, node.end);
    }
    ts.forEachChild(node, (child) => void waiting.push(child));
  }
  const scanner = ts.createScanner(ts.ScriptTarget.Latest, false, ts.LanguageVariant.Standard, rest.join(""));
  for (let kind; (kind = scanner.scan()) !== KINDS.EndOfFileToken; ) {
    if (COMMENTS.includes(kind)) found.push("c", scanner.getTokenStart(), scanner.getTokenEnd());
  }
  return found;
}

for (const path of fs.readFileSync(process.argv[2], "utf8").split("\n")) console.log(spans(path).join(" "));
