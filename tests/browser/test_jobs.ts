// Large uploads over a bad network, and the buttons that end a job.
import assert from "node:assert/strict";
import { File } from "node:buffer";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { SAMPLES } from "../../server/dashboard/samples/samples";
import { startRig, TOKEN } from "./rig";

Object.assign(globalThis, { File }); // Node 18 has no global one

const CUT = 3_000_000;
const FOR_EVER = 1e9;

const { page, home, port, data, network, api, holdJob, visit, press, shownJob } = await startRig();
const status = (text: string) => page.getByRole("status").getByText(text).waitFor();
const clouds = async () => (await api("GET", "/v1/clouds")).items;

/** Files too large for a form. They are on disk, so that choosing one again gives the same file. */
const [carton, rubbish] = [join(data, "carton.ply"), join(data, "rubbish.ply")];
const cartonBytes = Buffer.from(await SAMPLES.cuboid.make().cloud.arrayBuffer());
const header = cartonBytes.indexOf("end_header\n");
const PADDING = 9_000_000;
await writeFile(carton, [
  cartonBytes.subarray(0, header),
  `element padding ${PADDING}\nproperty uchar unused\n`,
  cartonBytes.subarray(header),
  Buffer.alloc(PADDING),
]);
await writeFile(rubbish, "no points here\n".repeat(PADDING / 15));

async function start(file: string, faults: { cutAfter?: number; outage?: number } = {}) {
  Object.assign(network, { cutAfter: Infinity, outage: 0, ...faults }).offsets.length = 0;
  await page.getByRole("link", { name: "New job" }).click();
  await page.getByLabel("Scan", { exact: true }).setInputFiles(file);
  await page.getByText("The size and pose of one box").click();
  await press("Start job");
}

async function boxShown() {
  await page.locator("tbody tr[aria-selected]").or(page.getByRole("alert")).waitFor();
  assert.deepEqual(await page.getByRole("alert").allTextContents(), []);
  assert.equal((await shownJob()).result?.shapes[0].type, "cuboid");
}

async function remove(confirmed: boolean) {
  page.once("dialog", (dialog) => (confirmed ? dialog.accept() : dialog.dismiss()));
  await press("Delete");
}

async function show(job: { id: string }) {
  await page.evaluate((id) => location.assign(`#/jobs/${id}`), job.id);
}

await visit("uploads and buttons", {
  async "a large scan goes on from where it was cut, past a proxy's errors"() {
    await page.goto(`${home}#/`); // where "New job" leads, so that its click does not replace the form
    await page.getByLabel("Token").fill(TOKEN);
    await press("Continue");
    await start(carton, { cutAfter: CUT, outage: 2 });
    await boxShown();
    assert.deepEqual(network.offsets, [0, CUT]);
  },

  async "Delete asks first, and then removes the job with its scan"() {
    await remove(false);
    assert.equal((await shownJob()).status, "succeeded");
    await remove(true);
    await page.getByText("None yet.").waitFor();
    assert.deepEqual(await clouds(), []);
  },

  async "Cancel removes an upload"() {
    await start(carton, { cutAfter: CUT, outage: FOR_EVER });
    await status("Reconnecting");
    const removal = page.waitForResponse((reply) => reply.request().method() === "DELETE");
    await press("Cancel");
    assert.equal((await removal).status(), 204);
    assert.deepEqual(await clouds(), []);
  },

  async "after a reload, the same file goes on from where it was"() {
    await start(carton, { cutAfter: CUT, outage: FOR_EVER });
    await status("Reconnecting");
    await page.reload();
    await start(carton);
    await boxShown();
    assert.deepEqual(network.offsets, [CUT]);
    assert.equal((await clouds()).length, 1);
  },

  async "a large file that cannot be read is explained"() {
    await start(rubbish);
    const words = await page.getByRole("alert").locator("span").textContent();
    assert.equal(words, `cloud rubbish.ply: ${(await clouds())[0].error.detail}`);
  },

  async "a job shows that its file is processing, and Cancel ends it"() {
    const headers = { Authorization: `Bearer ${TOKEN}`, "Tus-Resumable": "1.0.0", "Upload-Length": "10" };
    await fetch(`http://127.0.0.1:${port}/v1/uploads`, { method: "POST", headers });
    await show(await api("POST", "/v1/jobs", JSON.stringify({ type: "cuboid", cloud: (await clouds())[0].id })));
    await status("Processing the files");
    await press("Cancel");
    await page.getByText("This job was canceled.").waitFor();
    assert.equal((await shownJob()).status, "canceled");
  },

  async "Stop keeps a reconstruction's model so far"() {
    const { job, free } = await holdJob("reconstruct", await SAMPLES.segment.make().cloud.arrayBuffer());
    await show(job);
    await Promise.all([page.waitForResponse(/\/stop$/), press("Stop and keep")]);
    await free();
    await page.getByRole("button", { name: "Delete" }).waitFor();
    assert.equal((await shownJob()).result?.partial, true);
  },
});
