// Types into code-server as a person would. tests/server/test_vscode.py starts it and checks the telemetry.
const assert = require("node:assert");
const { execFileSync } = require("node:child_process");
const { readFileSync } = require("node:fs");
const { isDeepStrictEqual } = require("node:util");
const { chromium } = require("playwright-core");

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 120_000);
const FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

async function launch(address, project, options = {}) {
  const executablePath = process.env.CHROMIUM || execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  const browser = await chromium.launch({ executablePath, args: FLAGS });
  const page = await browser.newPage({ viewport: { width: 1100, height: 1000 }, ...options });
  page.setDefaultTimeout(PATIENCE_MS);
  await page.route((url) => url.origin !== address, (route) => route.abort());
  await page.goto(`${address}/?folder=${encodeURIComponent(project)}`);
  return { browser, page };
}

/** What the tests do and see. Each wait is for something on the screen, never for a time. */
function person(page) {
  const type = (text, delay = 40) => page.keyboard.type(text, { delay });
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const texts = (selector) =>
    page.$$eval(selector, (nodes) =>
      nodes.sort((a, b) => a.offsetTop - b.offsetTop).map((node) => node.textContent.replaceAll("\u00a0", " ")),
    );
  const last = (count) => async () => {
    const lines = await page.$$eval(".monaco-editor.focused .view-lines > .view-line", (nodes) =>
      nodes
        .sort((a, b) => a.offsetTop - b.offsetTop)
        .map((node) => [...node.querySelectorAll("span > span:not([class*=ghost-text])")].map((span) => span.textContent).join("")),
    );
    return lines.slice(-count).map((line) => line.replaceAll("\u00a0", " ").trimEnd());
  };
  async function expect(what, read, wanted) {
    let found = await read();
    for (let tries = 0; tries < PATIENCE_MS / 100 && !isDeepStrictEqual(found, wanted); tries++) found = await page.waitForTimeout(100).then(read);
    assert.deepStrictEqual({ [what]: found }, { [what]: wanted });
    console.log(`ok: ${what}`);
  }
  async function show(name) {
    await page.locator(".explorer-folders-view .label-name", { hasText: name }).dblclick();
    await page.locator(".tab.active", { hasText: name }).waitFor();
  }
  const cursorLine = () =>
    page.$eval(".monaco-editor.focused", async (editor) => {
      for (let frames = 0; frames < 2; frames++) await new Promise(requestAnimationFrame);
      const { offsetTop } = editor.querySelector(".cursors-layer .cursor");
      const line = [...editor.querySelectorAll(".view-line")].find((each) => Math.abs(each.offsetTop - offsetTop) < 5);
      return [...line.querySelectorAll("span > span:not([class*=ghost-text])")].map((span) => span.textContent).join("");
    });
  /** Type an opening bracket until VS Code closes it. It does not before it has coloured the lines above. */
  async function bracket(opener) {
    const closers = async () => (await cursorLine()).split({ "(": ")", "{": "}" }[opener]).length;
    const earlier = await closers();
    for (let tries = 0; tries < 300; tries++) {
      await type(opener);
      if ((await closers()) > earlier) return;
      await press("Shift+ArrowLeft", "Delete"); // Backspace would also take a closing bracket that was there before.
    }
    assert.fail(`VS Code does not close ${opener}`);
  }
  /** A language's rules load after its first file, and only a bracket that closes by itself shows that they have. */
  async function open(name) {
    await show(name);
    await page.locator(".statusbar-item[id*=stenocode]").waitFor();
    await page.locator(".editor-instance .monaco-editor.focused").waitFor();
    await press("Control+End");
    await bracket("(");
    await press("Backspace");
  }
  /** The preview or the choices. */
  const beside = () =>
    page.$$eval(".view-line span[class*=ced-]", (nodes) =>
      nodes.map((node) => getComputedStyle(node, "::after").content).filter((text) => text[0] === '"').map((text) => JSON.parse(text).replaceAll("\u00a0", " ")).join("").trim(),
    );
  async function palette(title) {
    await press("F1");
    await type(`Stenocode: ${title}`, 5);
    await page.locator(".quick-input-list .focused", { hasText: title }).waitFor();
    await press("Enter");
  }
  return { type, bracket, press, texts, last, expect, show, open, beside, palette };
}

async function test(page, project, LINE, TYPED) {
  const { type, bracket, press, texts, last, expect, show, open, beside, palette } = person(page);
  const marks = () => page.locator(".squiggly-info").count();
  const ghost = async () => (await texts(".view-line [class*=ghost-text-decoration]")).join("");
  const listed = async () => (await texts(".suggest-widget.visible .monaco-list-row .label-name"))[0];
  async function startFunction() {
    for (const line of ["def total_g(self, amount, currency):", "    "]) {
      await press("Control+End", "Control+Enter", "Shift+Home");
      await page.keyboard.insertText(line);
    }
  }
  /** VS Code opens no list for a key that other work has overtaken, so the last is pressed until one opens. */
  async function listOpens(typed, first) {
    const list = page.locator(".suggest-widget.visible .monaco-list-row").first();
    for (let tries = 0; tries < 30 && !(await list.waitFor({ timeout: 4000 }).then(() => true, () => false)); tries++) {
      await press("Backspace");
      await type(typed.at(-1));
    }
    await expect(`the list after ${typed}`, listed, first);
  }
  /** Enter is pressed once the list that the line's last word opens is on the screen. */
  async function enterAfter(line, first) {
    await press("Control+End", "Control+Enter", "Shift+Home");
    await type(line);
    await listOpens(line, first);
    await press("Enter");
    await expect(`Enter after ${line}`, last(2), [line, ""]);
  }

  await open("a.py");
  await page.locator(".statusbar-item", { hasText: "steno-base/" }).waitFor();
  await startFunction();
  await type(TYPED);
  await press("Alt+j");
  await expect("expansion", last(2), [`    ${LINE}`, ""]);
  await press("Control+z");
  await expect("one undo step", last(1), [`    ${TYPED}`]);

  await press("End", "Alt+j");
  await type("pass");
  await expect("typing on at once", last(2), [`    ${LINE}`, "    pass"]);
  const seen = [];
  do {
    seen.push((await last(2)())[0]);
    await press("Alt+k");
    await expect("cycling", async () => (await last(2)())[0] !== seen.at(-1), true);
  } while ((await last(2)())[0] !== `    ${LINE}`);
  assert.equal(seen.at(-1), `    ${TYPED}`);

  await startFunction();
  await type("re se.lt(am, cu)");
  await press("Shift+Alt+j");
  await expect("shorthand", last(2), [`    ${LINE}`, ""]);

  await press("Control+End", "Control+Enter", "Shift+Home");
  await type("wh am");
  await press("Alt+j");
  await type("pass");
  await expect("a colon that was added", last(2), ["while amount:", "    pass"]);

  await startFunction();
  await type("return self.");
  await expect("suggestion", ghost, "ledger_total(amount, currency)");
  await expect("a list beside it", async () => Boolean(await listed()), true);
  await press("Tab");
  await expect("accepting", last(1), [`    ${LINE}`]);

  await startFunction();
  await type("ret s");
  await expect("preview", beside, `→ ${LINE}`);
  await press("Tab");
  await type(";");
  await expect("taking a preview", last(1), [`    ${LINE};`]);
  await expect("its doubt", marks, 1);
  await press(...Array(22).fill("ArrowLeft"), "Alt+k");
  await expect("choices", beside, "ledger_total  [ledger_tally]");
  await expect("choosing", last(1), ["    return self.ledger_tally(amount, currency);"]);
  await expect("no mark", marks, 0);

  await startFunction();
  await page.keyboard.insertText("x = cfg + zq");
  await press("Alt+i");
  await expect("in place", last(1), ["    x = configure + zq"]);
  await expect("marks", marks, 2);
  await press("Alt+y");
  await expect("confirming one", marks, 1);
  await press("Home", "Alt+y");
  await expect("confirming all", marks, 0);

  await press("Control+End", "Control+Enter", "Shift+Home");
  await type("with");
  await expect("several lines", async () => (await ghost()).trim(), "ledger:");
  await press("Control+ArrowDown");
  await expect("taking a line", last(2), ["with ledger:", ""]);
  await press("Control+ArrowDown");
  await expect("and the next", last(2), ["    ledger.open()", ""]);
  await press("Control+ArrowDown");
  await expect("taking the rest", last(3), ["with ledger:", "    ledger.open()", "    ledger.close()"]);
  await page.locator(".statusbar-item", { hasText: /\d+ keys saved/ }).waitFor();

  await palette("Pause or Resume");
  await page.locator(".statusbar-item", { hasText: "Stenocode is off" }).waitFor();
  await startFunction();
  await type("t 1");
  await press("Alt+j");
  await type("0");
  await expect("keys while paused", last(1), ["    t 10"]);
  await palette("Pause or Resume");
  await page.locator(".statusbar-item", { hasText: "steno-base/" }).waitFor();

  await startFunction();
  await type("return self.ledger_total");
  await bracket("(");
  await expect("suggestion", ghost, "amount, currency");
  await press("Escape");
  await expect("dismissing", ghost, "");
  await type("amount, ledger_");
  await listOpens("ledger_", "ledger_total");
  await press("Escape", "Control+Space");
  await expect("completion", async () => (await texts(".suggest-widget .focused .label-name"))[0], "ledger_total");
  await press("Enter");
  await expect("Enter in a list that was asked for", last(1), ["    return self.ledger_total(amount, ledger_total)"]);
  await press(...Array(4).fill("ArrowLeft"), "Control+Space");
  await expect("completion in a word", async () => (await texts(".suggest-widget.visible .focused .label-name"))[0], "ledger_total");
  await press("Enter", "End");
  await type(";");
  await expect("taking a word from inside it", last(1), ["    return self.ledger_total(amount, ledger_total);"]);

  await startFunction();
  await type("x = curr");
  await listOpens("curr", "currency");
  await press("Tab");
  await expect("Tab takes its first word", last(1), ["    x = currency"]);
  await enterAfter("password = passing", "passing_by");
  await enterAfter("pass", "pass");
  await enterAfter("x = amount", "amount");

  await startFunction();
  await type("i x:");
  await press("Alt+j");
  await type("pass");
  await expect("indenting after an abbreviated keyword", last(2), ["    if x:", "        pass"]);

  await open("d.js");
  await type("if (am) ");
  await bracket("{");
  await press("Shift+Alt+j");
  await type("x;");
  await expect("opening braces", last(3), ["if (amount) {", "    x;", "}"]);
  await enterAfter("x = amount", "amount");
  // TypeScript's server is running, and has `CSS` for this.
  await type("cS");
  await listOpens("cS", "CSS");
  await bracket("(");
  await expect("shorthand under a list", last(1), ["cS()"]);
  await open("E.java");
  await enterAfter("x = null", "null");
  await open("f.R");
  await enterAfter("x <- TRUE", "TRUE");

  await show("b.ipynb");
  await page.locator(".cell-editor-container .view-lines:visible").nth(1).click();
  await type("re se.lt(am, cu)");
  await press("Shift+Alt+j");
  await expect("notebook", last(2), [LINE, ""]);
  await type("!ls -l -t");
  await press("Alt+j");
  await type("t x");
  await press("Alt+j");
  await expect("a shell line", last(3), ["!ls -l -t", "return x", ""]);

  await open("c.Rmd");
  await type("to <- lt(am)");
  await press("Shift+Alt+j");
  await expect("R Markdown", last(2), ["total <- ledger_total(amount)", ""]);
  await enterAfter("x <- tot", "total");

  await palette("Restart Server");
  // The server records its open expansions as it stops.
  await expect("restarting", () => readFileSync(`${project}/../starts`, "utf8"), "started\nstarted\n");
  await page.locator(".statusbar-item", { hasText: "steno-base/" }).waitFor();
}

/** Run a test on the project that the command line names. */
async function run(test) {
  const [address, project, ...rest] = process.argv.slice(2);
  const { browser, page } = await launch(address, project);
  try {
    await test(page, project, ...rest);
  } catch (error) {
    await page.screenshot({ path: `${project}/failure.png` });
    console.error(`The screen is in ${project}/failure.png`);
    throw error;
  } finally {
    await browser.close();
  }
}

if (require.main === module) run(test);
module.exports = { launch, person, run };
