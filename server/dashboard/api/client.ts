// Requests to the service. Every address is relative to the page, so that a proxy may put a prefix before both.
import { askForToken } from "../ui/token";
import type { Job, JobPage, Prior, Problem } from "./types";

const TOKEN_KEY = `scanfit token for ${location.pathname}`;
const RECONNECT_MS = 1000;
const FINAL_STATUSES: Job["status"][] = ["succeeded", "failed", "canceled"];

export class ServiceError extends Error {
  constructor({ title, detail }: Pick<Problem, "title" | "detail">) {
    super(detail);
    this.name = title;
  }
}

export const unreachable = () =>
  new ServiceError({ title: "No reply", detail: "The service cannot be reached. Check that it is running." });

/** A proxy's errors are not problems in the service's sense. */
export function refusal(status: number, type: string | null, body: string): ServiceError {
  if (body && type?.startsWith("application/problem+json")) return new ServiceError(JSON.parse(body));
  return new ServiceError({ title: `HTTP ${status}`, detail: "The reply did not come from the service itself." });
}

export function credentials(): Record<string, string> {
  const token = sessionStorage.getItem(TOKEN_KEY);
  return token ? { Authorization: `Bearer ${token}` } : {};
}

/** One of a job's links, with its signature, as this page reaches it. */
export function reach(link: string): string {
  const { pathname, search } = new URL(link, location.href);
  return pathname.slice(pathname.lastIndexOf("/v1/") + 1) + search;
}

/** After a 401 to a request with these credentials, unless another request has renewed them already. */
export async function renewToken(refused: Record<string, string>, why: string) {
  if (refused.Authorization === credentials().Authorization) sessionStorage.setItem(TOKEN_KEY, await askForToken(why));
}

/** Asks for a token for as long as the service wants one, and throws its other refusals. */
export async function send(address: string, signal?: AbortSignal, init: RequestInit = {}): Promise<Response> {
  for (;;) {
    const shown = credentials();
    const reply = await fetch(address, { ...init, headers: { ...init.headers, ...shown }, signal }).catch((error) => {
      throw signal?.aborted ? error : unreachable();
    });
    if (reply.ok) return reply;
    const error = refusal(reply.status, reply.headers.get("Content-Type"), await reply.text());
    if (reply.status !== 401) throw error;
    await renewToken(shown, error.message);
  }
}

async function get<T>(address: string, signal?: AbortSignal): Promise<T> {
  return (await send(address, signal)).json();
}

const jobAddress = (id: string) => `v1/jobs/${encodeURIComponent(id)}`;

export const hasEnded = (job: Job) => FINAL_STATUSES.includes(job.status);
export const getJob = (id: string, signal?: AbortSignal) => get<Job>(jobAddress(id), signal);
export const getPrior = (id: string, signal: AbortSignal) => get<Prior>(`v1/priors/${id}`, signal);
export const listJobs = (cursor: string | null) => get<JobPage>(`v1/jobs${cursor ? `?cursor=${cursor}` : ""}`);
export const deleteJob = (id: string) => send(jobAddress(id), undefined, { method: "DELETE" });
export const endJob = (id: string, how: "cancel" | "stop") =>
  send(`${jobAddress(id)}/${how}`, undefined, { method: "POST" });

function watchEvents(job: Job, onChange: (job: Job) => void, signal: AbortSignal): Promise<void> {
  return new Promise((resolve) => {
    const events = new EventSource(reach(job.links.events));
    const finish = (delay: number) => {
      events.close();
      setTimeout(resolve, delay);
    };
    events.addEventListener("progress", (event) => onChange(JSON.parse(event.data)));
    for (const status of FINAL_STATUSES) events.addEventListener(status, () => finish(0));
    events.onerror = () => finish(RECONNECT_MS);
    signal.addEventListener("abort", () => finish(0));
  });
}

/** Gives the job once it has ended. A broken stream is reopened from a fresh link, as signed ones expire. */
export async function followJob(first: Job, onChange: (job: Job) => void, signal: AbortSignal): Promise<Job> {
  let job = first;
  while (!hasEnded(job)) {
    onChange(job);
    await watchEvents(job, onChange, signal);
    job = await getJob(job.id, signal);
  }
  return job;
}

/** A fresh link to an export. It is tried first, as a browser's download would hide the words of a refusal. */
export async function exportAddress(id: string, format: string): Promise<string> {
  const address = reach((await getJob(id)).links.exports[format]);
  await (await send(address)).body?.cancel();
  return address;
}
