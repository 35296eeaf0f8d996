// Types into code-server as a person would. tests/server/test_vscode.py starts it and checks the telemetry.
const assert = require("node:assert");
const { execFileSync } = require("node:child_process");
const { isDeepStrictEqual } = require("node:util");
const { chromium } = require("playwright-core");

const FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"];

async function launch(address, project, options = {}) {
  const executablePath = process.env.CHROMIUM || execFileSync("sh", ["-c", "command -v chromium"]).toString().trim();
  const browser = await chromium.launch({ executablePath, args: FLAGS });
  const page = await browser.newPage({ viewport: { width: 1100, height: 1000 }, ...options });
  page.setDefaultTimeout(120_000);
  await page.route((url) => url.origin !== address, (route) => route.abort());
  await page.goto(`${address}/?folder=${encodeURIComponent(project)}`);
  return { browser, page };
}

async function test(page, LINE, TYPED) {
  const type = (text) => page.keyboard.type(text, { delay: 40 });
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
  const ghost = async () => (await texts(".view-line [class*=ghost-text-decoration]")).join("");
  async function expect(what, read, wanted) {
    for (let tries = 0; tries < 300 && !isDeepStrictEqual(await read(), wanted); tries++) await page.waitForTimeout(100);
    assert.deepStrictEqual({ [what]: await read() }, { [what]: wanted });
    console.log(`ok: ${what}`);
  }
  async function open(name) {
    await page.locator(".explorer-folders-view .label-name", { hasText: name }).dblclick();
    await page.locator(".tab.active", { hasText: name }).waitFor();
    await page.waitForTimeout(3000); // The language's rules for brackets load later, and nothing shows when.
  }
  async function startFunction() {
    for (const line of ["def total_g(self, amount, currency):", "    "]) {
      await press("Control+End", "Control+Enter", "Shift+Home");
      await page.keyboard.insertText(line);
    }
  }

  await open("a.py");
  await page.locator(".statusbar-item", { hasText: "steno-base/" }).waitFor();
  await page.locator(".view-lines").first().click();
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

  await startFunction();
  await type("return self.ledger_total(am");
  await expect("suggestion", ghost, "ount, currency");
  await page.waitForTimeout(1000);
  if (await page.locator(".suggest-widget.visible").count()) await press("Escape");
  await press("Tab");
  await expect("accepting", last(1), [`    ${LINE}`]);
  await expect("highlight", async () => (await page.locator(".squiggly-hint").count()) >= 2, true);

  await startFunction();
  await type("return self.ledger_total(am");
  await expect("suggestion", ghost, "ount, currency");
  await page.waitForTimeout(1000);
  if (await page.locator(".suggest-widget.visible").count()) await press("Escape");
  await expect("suggestion", ghost, "ount, currency");
  await press("Escape");
  await expect("dismissing", ghost, "");
  await type("ount, ledger_");
  await press("Control+Space");
  await expect("completion", async () => (await texts(".suggest-widget .focused .label-name"))[0], "ledger_total");
  await press("Escape");

  await startFunction();
  await type("i x:");
  await press("Alt+j");
  await type("pass");
  await expect("indenting after an abbreviated keyword", last(2), ["    if x:", "        pass"]);

  await open("d.js");
  await page.locator(".view-lines:visible", { hasText: "amount" }).click();
  await press("Control+End");
  await type("if (am) {");
  await page.waitForTimeout(500);
  await press("Shift+Alt+j");
  await type("x;");
  await expect("opening braces", last(3), ["if (amount) {", "    x;", "}"]);

  await open("b.ipynb");
  await page.locator(".cell-editor-container .view-lines:visible").nth(1).click();
  await type("re se.lt(am, cu)");
  await press("Shift+Alt+j");
  await expect("notebook", last(2), [LINE, ""]);

  await open("c.Rmd");
  await page.locator(".view-lines:visible", { hasText: "```{r}" }).click();
  await press("Control+End");
  await type("to <- lt(am)");
  await press("Shift+Alt+j");
  await expect("R Markdown", last(2), ["total <- ledger_total(amount)", ""]);

  await press("F1");
  await type("Stenocode: Restart Server");
  await page.locator(".quick-input-list .focused", { hasText: "Restart Server" }).waitFor();
  await press("Enter");
  await page.waitForTimeout(3000);
  await page.locator(".statusbar-item", { hasText: "steno-base/" }).waitFor();
}

async function main(address, project, ...lines) {
  const { browser, page } = await launch(address, project);
  try {
    await test(page, ...lines);
  } catch (error) {
    await page.screenshot({ path: `${project}/failure.png` });
    console.error(`The screen is in ${project}/failure.png`);
    throw error;
  } finally {
    await browser.close();
  }
}

if (require.main === module) main(...process.argv.slice(2));
module.exports = { launch };
