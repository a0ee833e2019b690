// For the benchmark. Prints the least seconds from pressing Start to the result's first frame.
//   node time_job.js URL ROUNDS TYPE OPTIONS CLOUD [PRIOR]
import { launchChromium } from "./chromium";

const [home, rounds, type, options, cloud, prior] = process.argv.slice(2);
const browser = await launchChromium();
const times: number[] = [];
while (times.length < Number(rounds)) {
  const page = await browser.newPage();
  page.setDefaultTimeout(0);
  await page.goto(home);
  await page.getByLabel("Scan", { exact: true }).setInputFiles(cloud);
  if (prior) await page.getByLabel("Design (optional)").setInputFiles(prior);
  await page.locator(`input[name=type][value=${type}]`).check({ force: true });
  await page.getByLabel("Options").fill(options);
  const milliseconds = await page.evaluate(async () => {
    const began = performance.now();
    document.querySelector("form")?.requestSubmit();
    const frame = () => new Promise(requestAnimationFrame);
    while (!document.querySelector("tbody")) {
      const refusal = document.querySelector("[role=alert]");
      if (refusal) throw new Error(refusal.textContent ?? "");
      await frame();
    }
    await frame();
    return performance.now() - began;
  });
  times.push(milliseconds / 1000);
  await page.close();
}
await browser.close();
console.log(Math.min(...times));
