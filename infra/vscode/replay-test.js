// Presses a list of keys without waiting for any answer. tests/server/test_vscode.py compares the files that result.
const { readFileSync } = require("node:fs");
const { person, run } = require("./browser-test");

const THINKING_MS = 500; // Long enough for a list to open if the answers are prompt.

run(async (page, project, script) => {
  const { type, bracket, press, last, expect, open } = person(page);
  const files = Object.entries(JSON.parse(script));
  for (const [name, keys] of files) {
    await open(name);
    for (const [, key, opener, text] of keys.matchAll(/<(.+?)>|([({])|([^<({]+)/g)) {
      if (text) await type(text);
      else if (opener) await bracket(opener);
      else if (key === "think") await page.waitForTimeout(THINKING_MS);
      // The extension moves closing brackets down without the server. Nobody steps past them before they are there.
      else if (key.startsWith("see ")) await expect(key, async () => (await last(1)())[0].trim(), key.slice(4));
      else await press(key);
    }
    await type("t done");
    await press("Alt+j", "Control+s");
  }
  // Answers come in order, so the last line's is the last.
  for (const [name] of files) await expect(name, () => readFileSync(`${project}/${name}`, "utf8").includes("return done"), true);
});
