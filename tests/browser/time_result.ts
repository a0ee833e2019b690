// For the benchmark. Prints, as JSON, the seconds that opening a job's result takes, and then each of some actions.
//   node time_result.js URL JOB
import assert from "node:assert/strict";
import { launchChromium } from "./chromium";

const PATIENCE_MS = 600_000; // it only catches a hang

const [home, job] = process.argv.slice(2);
const browser = await launchChromium();
const page = await browser.newPage({ viewport: { width: 1200, height: 700 } });
page.setDefaultTimeout(PATIENCE_MS);

// Drawing is a graphics card's work, and in software it would take the cores from all that is timed.
await page.addInitScript(() => {
  const context = WebGL2RenderingContext.prototype;
  context.drawArrays = context.drawElements = () => {};
});

async function secondsToResult() {
  await page.goto(home);
  const began = performance.now();
  await page.goto(`${home}#/jobs/${job}`);
  await page.waitForFunction(() => document.querySelector("tbody tr[aria-selected], [role=alert]"));
  assert.deepEqual(await page.locator(".notice").allTextContents(), []);
  return (performance.now() - began) / 1000;
}

/** Each action is handled before its event's dispatch returns. */
function secondsOf(selector: string, typed?: string) {
  return page
    .locator(selector)
    .first()
    .evaluate((element: HTMLInputElement, value) => {
      if (value) element.value = value;
      const began = performance.now();
      element.dispatchEvent(new Event(value ? "input" : "click"));
      return (performance.now() - began) / 1000;
    }, typed);
}

const figures = {
  result: await secondsToResult(),
  select: await secondsOf("tbody tr[aria-selected]"),
  sort: await secondsOf("th button"),
  filter: await secondsOf("[type=search]", "1"),
};
console.log(JSON.stringify(figures));
await browser.close();
