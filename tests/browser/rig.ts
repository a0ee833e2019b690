// The real service, behind a proxy with a path prefix, and Chromium.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { type ClientRequest, createServer, type IncomingMessage, request } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import type { Job } from "../../server/dashboard/api/types";
import { launchChromium } from "./chromium";

export const TOKEN = "a-token-for-the-browser-test";
const PREFIX = "/tools/scanfit";
const PATIENCE_MS = 120_000; // it only catches a hang

async function startService(data: string) {
  const flags = ["--port", "0", "--workers", "1", "--data-dir", data];
  const env = { ...process.env, SCANFIT_TOKEN: TOKEN };
  const service = spawn(process.env.SCANFIT_BINARY ?? "build/scanfit", ["serve", ...flags], { env });
  process.on("exit", () => service.kill("SIGKILL"));
  for await (const line of createInterface(service.stderr)) {
    const port = line.match(/serving at .*:(\d+)"/)?.[1];
    if (port) return { service, port };
  }
  assert.fail("the service did not start");
}

/** What the proxy does to the bytes of resumable uploads, and what it has seen of them. */
class Network {
  /** The next PATCH is cut after this many bytes. */
  cutAfter = Infinity;
  /** After a cut, this many of an upload's requests get a 502. */
  outage = 0;
  readonly offsets: number[] = [];
}

async function startProxy(port: string, network: Network) {
  const proxy = createServer((incoming, outgoing) => {
    const { method, headers, url = "" } = incoming;
    if (!url.startsWith(`${PREFIX}/`)) return void outgoing.writeHead(404).end();
    if (url.includes("/uploads/") && method !== "DELETE" && network.cutAfter === Infinity && network.outage-- > 0)
      return void outgoing.writeHead(502).end();
    const onward = request({ host: "127.0.0.1", port, method, headers, path: url.slice(PREFIX.length) }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode ?? 502, reply.headers)),
    );
    onward.on("error", () => outgoing.destroy());
    if (method === "PATCH") network.offsets.push(Number(headers["upload-offset"]));
    if (method === "PATCH" && network.cutAfter < Infinity) return void passPart(incoming, onward, network);
    incoming.pipe(onward);
    outgoing.on("close", () => onward.destroy());
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return proxy;
}

async function passPart(incoming: IncomingMessage, onward: ClientRequest, network: Network) {
  let left = network.cutAfter;
  for await (const bytes of incoming.iterator({ destroyOnReturn: false })) {
    await new Promise((written) => onward.write(bytes.subarray(0, left), written));
    left -= bytes.length;
    if (left <= 0) break;
  }
  network.cutAfter = Infinity;
  onward.socket?.end();
  incoming.destroy();
}

export async function startRig() {
  const data = mkdtempSync(join(tmpdir(), "scanfit-browser-"));
  const { service, port } = await startService(data);
  const network = new Network();
  const proxy = await startProxy(port, network);
  const browser = await launchChromium();
  // Without a graphics card, pixels and points are most of the time taken, so there are few of both.
  const page = await browser.newPage({ viewport: { width: 1200, height: 700 }, deviceScaleFactor: 0.5 });
  await page.route(/\/preview\?/, (route) => {
    const url = new URL(route.request().url());
    url.searchParams.set("points", "10000");
    return route.continue({ url: url.href });
  });
  page.setDefaultTimeout(PATIENCE_MS);

  /** Exceptions, broken shaders and breaches of the content security policy. Refusals and cuts are the tests' own doing. */
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => {
    if (message.type() === "error" && !/status of (40[19]|422|502)|net::ERR_(CONNECTION|EMPTY)/.test(message.text()))
      faults.push(message.text());
  });

  const api = async (method: string, path: string, body?: BodyInit) => {
    const reply = await fetch(`http://127.0.0.1:${port}${path}`, {
      method,
      body,
      headers: { Authorization: `Bearer ${TOKEN}` },
    });
    assert.ok(reply.ok, path);
    return reply.status === 204 ? undefined : reply.json();
  };
  const stop = async () => {
    await browser.close();
    proxy.close();
    proxy.closeAllConnections();
    service.kill("SIGKILL");
    await once(service, "exit");
    rmSync(data, { recursive: true });
  };
  const home = `http://127.0.0.1:${(proxy.address() as AddressInfo).port}${PREFIX}/`;

  /** Starts a job that waits on a pipe, in place of its cloud's cache, until it is freed. */
  const holdJob = async (type: string, scan: BodyInit) => {
    const cloud = await api("POST", "/v1/clouds", scan);
    const cache = join(data, "scratch", cloud.id);
    await rm(cache);
    execFileSync("mkfifo", [cache]);
    const body = new Blob([JSON.stringify({ type, cloud: cloud.id })], { type: "application/json" });
    return { job: await api("POST", "/v1/jobs", body), free: () => writeFile(cache, "") };
  };
  /** Each step starts where the last one ended. */
  const visit = (title: string, steps: Record<string, () => Promise<void>>) =>
    test(title, async (whole) => {
      whole.after(stop);
      for (const [claim, step] of Object.entries(steps)) {
        let passed = false;
        await whole.test(claim, async () => {
          await step();
          assert.deepEqual(faults, []);
          passed = true;
        });
        if (!passed) break;
      }
    });
  const press = (name: string | RegExp) => page.getByRole("button", { name, exact: true }).click();
  const shownJob = (): Promise<Job> => api("GET", `/v1/jobs/${page.url().split("/").pop()}`);
  return { page, home, port, data, network, faults, api, stop, holdJob, visit, press, shownJob };
}
