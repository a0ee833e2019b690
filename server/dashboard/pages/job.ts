// One job: its progress while it runs, then its result or its error.
import { deleteJob, endJob, exportAddress, followJob, getJob, hasEnded } from "../api/client";
import { getPreview } from "../api/preview";
import type { Job } from "../api/types";
import { attempt, button, errorNotice, fill, h, ProgressBar } from "../ui/dom";
import { jobName, moment, words } from "../ui/format";
import { Viewer } from "../view/viewer";
import { showResult } from "./result";

const PREVIEW_AFTER_MS = 1500; // a quicker job shows its result first
const WAITING_POINTS = 300_000; // few, as thinning takes cores from the job
const WAITING_STAGE = "waiting for files";

function heading(job: Job, notices: HTMLElement) {
  const action = (label: string, work: () => Promise<unknown>, className = "") =>
    button(label, () => attempt(notices, work), className);
  const download = async (format: string) =>
    h("a", { href: await exportAddress(job.id, format), download: "" }).click();
  const remove = async () => {
    if (!confirm(`Delete "${jobName(job)}" and its result?`)) return;
    await deleteJob(job.id);
    location.hash = "#/";
  };
  const exports = Object.keys(job.links.exports).map((format) => action(format.toUpperCase(), () => download(format)));
  return [
    h(
      "div",
      "title",
      h("h1", { title: jobName(job) }, jobName(job)),
      h(
        "small",
        {},
        h("i", `dot ${job.status}`),
        `${words(job.status)} · ${words(job.type)} · ${moment(job.created_at)}`,
      ),
    ),
    job.result && h("span", "muted", "Export"),
    job.result && h("div", { className: "joined", role: "group", ariaLabel: "Export" }, ...exports),
    job.status === "running" && job.type === "reconstruct" && action("Stop and keep", () => endJob(job.id, "stop")),
    hasEnded(job) ? action("Delete", remove, "quiet") : action("Cancel", () => endJob(job.id, "cancel")),
  ];
}

/** The bare scan, or the first of several, behind a job that has no result. */
async function showScan(job: Job, place: HTMLElement, signal: AbortSignal) {
  const preview = await getPreview(`v1/clouds/${[job.cloud].flat()[0]}/preview?points=${WAITING_POINTS}`, signal);
  signal.throwIfAborted();
  const viewer = new Viewer(preview, [], undefined, 0);
  signal.addEventListener("abort", () => viewer.dispose());
  place.prepend(viewer.element);
  viewer.overview("z");
}

export async function showJob(page: HTMLElement, id: string, leaving: AbortSignal) {
  const [header, notices, progress] = [h("header", "job-head"), h("div", "notices"), new ProgressBar()];
  const overlay = h("div", "card overlay", progress.element);
  const body = h("div", "job-body", overlay);
  let shown: Job["status"] | undefined;
  const update = (job: Job) => {
    if (job.progress.stage === WAITING_STAGE) progress.show("Processing the files");
    else progress.show(words(job.progress.stage), job.progress.fraction);
    if (job.status === shown) return;
    shown = job.status;
    document.title = `${jobName(job)} · scanfit`;
    fill(header, ...heading(job, notices));
  };
  let job = await getJob(id, leaving);
  fill(page, header, notices, body);

  if (!job.result) {
    const replaced = new AbortController();
    leaving.addEventListener("abort", () => replaced.abort());
    let scanAsked = false;
    const onChange = (now: Job) => {
      update(now);
      if (scanAsked || now.result || now.progress.stage === WAITING_STAGE) return;
      scanAsked = true;
      // The scan is only a backdrop: the job's own error says all that is wrong with it.
      setTimeout(() => showScan(now, body, replaced.signal).catch(() => {}), hasEnded(now) ? 0 : PREVIEW_AFTER_MS);
    };
    job = await followJob(job, onChange, leaving);
    onChange(job);
    dispatchEvent(new Event("jobschange"));
    if (job.result) replaced.abort();
  }
  update(job);
  if (!job.result)
    return fill(
      overlay,
      job.error ? errorNotice({ name: job.error.title, message: job.error.detail }) : "This job was canceled.",
    );
  progress.show("Loading the view");
  fill(body, overlay);
  await showResult(job, job.result, body, notices, leaving);
}
