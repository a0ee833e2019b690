// One user's visit, in order: each test starts where the last one ended.
import assert from "node:assert/strict";
import { File } from "node:buffer";
import { readFile } from "node:fs/promises";
import { SAMPLES } from "../../server/dashboard/samples/samples";
import { startRig, TOKEN } from "./rig";

Object.assign(globalThis, { File }); // Node 18 has no global one

const MARKUP = "<img src=x onerror=alert(1)>";
const MOVED = `ST-201 ${MARKUP} 1`;
const SURVEY = [512345.678, 5412345.678, 321];

const { page, home, api, holdJob, visit, press, shownJob } = await startRig();
const rows = page.locator("tbody tr[aria-selected]");
const selection = page.getByRole("region", { name: "Selection" });
const upload = (label: string, name: string, text: string) =>
  page.getByLabel(label, { exact: true }).setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });

async function resultShown() {
  await rows.first().or(page.getByRole("alert")).waitFor();
  assert.deepEqual(await page.locator(".notice").allTextContents(), []);
}

/** The sample's scan moved to survey coordinates, and its design where it was, in millimetres. */
async function surveyedPlant() {
  const { cloud, prior } = SAMPLES.reconstruct.make();
  const bytes = Buffer.from(await cloud.arrayBuffer());
  const floats = new Float32Array(Uint8Array.from(bytes.subarray(bytes.indexOf("end_header\n") + 11)).buffer);
  const scan = Array.from(floats, (value, i) => (value + SURVEY[i % 3]).toFixed(4) + (i % 3 < 2 ? " " : "\n")).join("");
  const inMillimetres = (key: string, value: number | number[]) => {
    if (["start", "end", "center"].includes(key)) return (value as number[]).map((length) => 1000 * length);
    return key.endsWith("radius") ? 1000 * (value as number) : value;
  };
  const design = {
    ...JSON.parse((await prior?.text())?.replaceAll("Steam", MARKUP) ?? "", inMillimetres),
    units: "mm",
  };
  const transform = [0, 1, 2, 3].map((row) =>
    [0, 1, 2, 3].map((column) => (column === 3 ? (SURVEY[row] ?? 1) : Number(row === column))),
  );
  return { scan, design: JSON.stringify(design), transform };
}

/** Where the selection's tag points, in the page. */
async function tagTip() {
  const tag = page.locator(".tag.name");
  let [last, now] = ["", await tag.evaluate((element) => element.style.translate)];
  while (!now || now !== last) {
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
    [last, now] = [now, await tag.evaluate((element) => element.style.translate)];
  }
  const [x, y] = now.split(" ").map(Number.parseFloat);
  return { x, y };
}

const steps: Record<string, () => Promise<void>> = {
  async "the page allows only its own files, and asks for a token until it has the right one"() {
    const reply = await page.goto(home);
    assert.match(reply?.headers()["content-security-policy"] ?? "", /^default-src 'none'; script-src 'self';/);
    for (const token of ["wrong", TOKEN]) {
      await page.getByLabel("Token").fill(token);
      await press("Continue");
    }
    await page.getByText("None yet.").waitFor();
  },

  async "a refused file is explained in the service's words"() {
    await upload("Scan", "notes.txt", "no points here");
    const [refusal] = await Promise.all([page.waitForResponse((reply) => reply.status() === 422), press("Start job")]);
    assert.equal(await page.getByRole("alert").locator("span").textContent(), (await refusal.json()).detail);
  },

  async "a scan and a design are uploaded, and the job's progress is shown live"() {
    const { scan, design, transform } = await surveyedPlant();
    const { free: freeWorker } = await holdJob("cuboid", "0 0 0\n1 0 0\n0 1 0\n");
    await upload("Scan", `${MARKUP}.xyz`, scan);
    await upload("Design (optional)", "design.json", design);
    await page.getByLabel("Options").fill(JSON.stringify({ transform }));
    const states = await page.evaluateHandle(() => {
      const seen = new Set<string>();
      const note = () => seen.add(document.querySelector("[role=status]")?.textContent ?? "");
      new MutationObserver(note).observe(document.body, { childList: true, subtree: true });
      return seen;
    });
    await press("Start job");
    await page.getByRole("status").getByText("Queued").waitFor();
    await page.locator("canvas").waitFor(); // the bare scan, while it waits
    await freeWorker();
    await resultShown();
    const seen = await states.evaluate((all) => [...all]);
    assert.ok(
      seen.some((state) => state === "Uploading100%"),
      String(seen),
    );
    assert.ok(
      seen.some((state) => /^(?!Uploading).*\D[1-9]\d?%$/.test(state)),
      String(seen),
    );
  },

  async "the report filters and sorts"() {
    await press(/^Not found/);
    assert.deepEqual(
      await rows.locator("td:first-child").allTextContents(),
      [1, 2, 3].map((part) => `DR-501 Drain ${part}`),
    );
    await press("Element");
    await press(/^Element/);
    assert.match(await rows.first().innerText(), /Drain 3/);
    await press(/^Not found/);
    await page.getByRole("searchbox").fill("st-201");
    assert.equal(await rows.count(), 3);
  },

  async "a moved pipe is selected from the table, and again by a click in the view"() {
    await rows.filter({ hasText: MOVED }).click();
    assert.match(await selection.innerText(), /Moved.*Offset\s+(299|300)\.\d mm.*DN 150/s);
    const position = await tagTip();
    await page.getByRole("searchbox").fill("");
    assert.match(await selection.innerText(), /Select a row/);
    await page.locator("canvas").click({ position });
    assert.equal(await page.locator("tr[aria-selected=true] td").first().textContent(), MOVED);
  },

  async "the design's ghost is in the scan's frame and units, and the section box cuts it"() {
    await press(/^Not found/);
    await rows.filter({ hasText: "Drain 1" }).click();
    const position = await tagTip();
    await press(/^Not found/);
    await page.locator("canvas").click({ position });
    assert.match(await selection.innerText(), /Drain 1/);
    await press("Section");
    await page.getByLabel("Z to").fill("0.3");
    await page.locator("canvas").click({ position });
    assert.doesNotMatch(await selection.innerText(), /Drain/);
  },

  async "names from files stay text"() {
    assert.equal(await page.getByRole("heading", { level: 1 }).textContent(), `${MARKUP}.xyz`);
    assert.equal(await page.locator("img:not(.brand img)").count(), 0);
  },

  async "the STEP file is one click away"() {
    const [download] = await Promise.all([page.waitForEvent("download"), press("STEP")]);
    assert.match(download.suggestedFilename(), /\.step$/);
    assert.match(
      await readFile(await download.path(), "utf8"),
      /^ISO-10303-21;.*CYLINDRICAL_SURFACE.*END-ISO-10303-21;\s*$/s,
    );
  },

  async "a job has its own address, which outlives its scan"() {
    await api("DELETE", `/v1/clouds/${(await shownJob()).cloud}`);
    await page.reload();
    await page.getByText(/No points are shown: .* was deleted/).waitFor();
    await press("PLY");
    await page.getByRole("alert").getByText("was deleted").waitFor();
    assert.equal(await page.locator("canvas").count(), 1);
  },

  async "each sample gives what it was made from"() {
    const shapeTypes = {
      reconstruct: "cylinder plane torus",
      segment: "cone cylinder plane sphere torus",
      cuboids: "cuboid plane",
      cuboid: "cuboid",
    };
    for (const [type, types] of Object.entries(shapeTypes)) {
      await page.getByRole("link", { name: "New job" }).click();
      await press(new RegExp(SAMPLES[type as keyof typeof shapeTypes].name));
      await resultShown();
      const { result } = await shownJob();
      assert.equal([...new Set(result?.shapes.map((shape) => shape.type))].sort().join(" "), types);
    }
    const edges = (await page.locator(".tag").allTextContents()).map((tag) =>
      Number(tag.match(/^([\d.]+) ± [\d.]+ mm$/)?.[1]),
    );
    assert.deepEqual(edges.map((edge) => 10 * Math.round(edge / 10)).sort(), [300, 400, 600]);
  },

  async "the reference comes from the spec"() {
    await page.getByRole("link", { name: "API reference" }).click();
    await page.getByText("Start a job", { exact: true }).click();
    await page.locator("#api-createJob").getByRole("link", { name: "JobRequest" }).click();
    await page.locator("#api-JobRequest[open]").getByText("metadata", { exact: true }).waitFor();
  },
};

await visit("the dashboard", steps);
