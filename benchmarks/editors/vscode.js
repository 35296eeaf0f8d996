// The calls of screens.py, in code-server. Keys and offers go through the browser, and the rest through probe/.
const { once } = require("node:events");
const { existsSync } = require("node:fs");
const { connect } = require("node:net");
const { createInterface } = require("node:readline");
const { launch, person } = require("../../infra/vscode/browser-test");

const KEYS = { enter: "Enter", expand: "Alt+j", cycle: "Alt+k", accept: "Tab", accept_line: "Control+ArrowDown" };

async function main(address, project) {
  const { browser, page } = await launch(address, project, { viewport: { width: 1100, height: 520 } });
  const { bracket, press } = person(page);
  while (!existsSync(`${project}.socket`)) await page.waitForTimeout(100);
  const socket = connect(`${project}.socket`);
  const answers = createInterface(socket);
  async function probe(...call) {
    socket.write(`${JSON.stringify(call)}\n`);
    return JSON.parse((await once(answers, "line"))[0]);
  }
  let hasRules = false;
  const calls = {
    async open(path) {
      await probe("open", path);
      await page.locator(".statusbar-item", { hasText: /steno-base|starter/ }).waitFor();
      await page.locator(".editor-instance .monaco-editor.focused").waitFor();
      if (hasRules) return;
      await press("Control+End");
      await bracket("(");
      await press("Backspace");
      await page.waitForTimeout(1000); // Until the extensions have heard of it.
      hasRules = true;
    },
    press: (key) => (key in KEYS ? page.keyboard.press(KEYS[key]) : page.keyboard.type(key)),
    offer: () =>
      page.evaluate(() => {
        const all = (selector) => [...document.querySelectorAll(`.monaco-editor.focused ${selector}`)];
        const plain = (texts) => texts.join("").replaceAll("\u00a0", " ");
        const beside = all(".view-line span[class*=ced-]").map((node) => getComputedStyle(node, "::after").content);
        const preview = plain(beside.filter((text) => /^"\s*→/.test(text)).map((text) => text.slice(text.indexOf("→") + 2, -1).replace(/\\(.)/g, "$1")));
        const ghost = plain(all(".view-lines > .view-line [class*=ghost-text-decoration]").map((node) => node.textContent));
        return { preview, suggestion: ghost + (all(".suggest-preview-text .view-line").length ? "\n" : "") };
      }),
    photograph: (path) => page.screenshot({ path }).then(() => null),
    keys: (...keys) => press(...keys),
  };
  for await (const line of createInterface(process.stdin)) {
    const [name, ...given] = JSON.parse(line);
    console.log(JSON.stringify((await (calls[name] ? calls[name](...given) : probe(name, ...given))) ?? null));
  }
  socket.destroy();
  await browser.close();
}

main(...process.argv.slice(2));
