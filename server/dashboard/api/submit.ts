// Gets a job and its files to the service: small files in one form, and large ones by resumable uploads.
import { credentials, refusal, ServiceError, send, unreachable } from "./client";
import { type OnProgress, ResumableFile } from "./resumable";
import type { Job } from "./types";

/** Up to this many bytes, sending them all again costs less than the requests and syncs of a resumable upload. */
const FORM_BYTES = 8 << 20;

export interface NewJob {
  type: string;
  name: string;
  clouds: File[];
  prior?: File;
  units: string;
  /** JSON, which the service checks; or nothing. */
  options: string;
}

function formOf({ clouds, prior, ...fields }: NewJob) {
  const form = new FormData();
  for (const [name, value] of Object.entries(fields)) form.append(name, value);
  for (const cloud of clouds) form.append("cloud", cloud);
  if (prior) form.append("prior", prior);
  return form;
}

/** Only XMLHttpRequest reports how much of a body has gone. */
function sendForm(job: NewJob, show: OnProgress, signal: AbortSignal): Promise<Job> {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open("POST", "v1/jobs");
    for (const [name, value] of Object.entries(credentials())) request.setRequestHeader(name, value);
    request.upload.onprogress = ({ loaded, total }) =>
      loaded < total ? show("Uploading", loaded / total) : show("Reading the files");
    request.onerror = () => reject(unreachable());
    request.onabort = () => reject(signal.reason);
    request.onload = () => {
      if (request.status < 300) resolve(JSON.parse(request.responseText));
      else reject(refusal(request.status, request.getResponseHeader("Content-Type"), request.responseText));
    };
    signal.addEventListener("abort", () => request.abort());
    request.send(formOf(job));
  });
}

/** The options go as they were typed, since a seed may have more digits than a number here holds. */
function jobJson({ type, name, options }: NewJob, cloud: string[], prior?: string) {
  const named = JSON.stringify({ type, name, cloud: cloud.length > 1 ? cloud : cloud[0], prior });
  return options ? `{"options":${options},${named.slice(1)}` : named;
}

function checkOptions(options: string) {
  try {
    if (options) JSON.parse(options);
  } catch (error) {
    throw new ServiceError({ title: "The options are not JSON", detail: (error as Error).message });
  }
}

const sizeOf = (files: File[]) => files.reduce((sum, file) => sum + file.size, 0);
const filesOf = ({ clouds, prior }: NewJob) => (prior ? [...clouds, prior] : clouds);

/** After a failure the uploads stay, so that starting the job again sends only what is missing. */
async function sendUploads(job: NewJob, show: OnProgress, signal: AbortSignal): Promise<Job> {
  checkOptions(job.options);
  const files = filesOf(job);
  const uploads = files.map(
    (file, i) => new ResumableFile(file, i, i < job.clouds.length ? { units: job.units } : { kind: "prior" }),
  );
  signal.addEventListener("abort", () => Promise.allSettled(uploads.map((upload) => upload.withdraw())));
  const ids = [];
  for (const [i, upload] of uploads.entries()) {
    const overall = (share: number) => (sizeOf(files.slice(0, i)) + share * files[i].size) / sizeOf(files);
    ids.push(await upload.send((stage, share = 0) => show(stage, overall(share)), signal));
  }
  const body = jobJson(job, ids.slice(0, job.clouds.length), ids[job.clouds.length]);
  const reply = await send("v1/jobs", signal, {
    method: "POST",
    body,
    headers: { "Content-Type": "application/json" },
  });
  await Promise.all(uploads.map((upload) => upload.forget()));
  return reply.json();
}

export async function createJob(job: NewJob, show: OnProgress, signal: AbortSignal): Promise<Job> {
  await send("v1/jobs?limit=1", signal); // asks for any token before the upload, not after it
  return (sizeOf(filesOf(job)) <= FORM_BYTES ? sendForm : sendUploads)(job, show, signal);
}
