// The real service, behind a proxy with a path prefix, and Chromium.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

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

async function startProxy(port: string) {
  const proxy = createServer((incoming, outgoing) => {
    const { method, headers, url = "" } = incoming;
    if (!url.startsWith(`${PREFIX}/`)) return void outgoing.writeHead(404).end();
    const onward = request({ host: "127.0.0.1", port, method, headers, path: url.slice(PREFIX.length) }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode ?? 502, reply.headers)),
    );
    incoming.pipe(onward).on("error", () => outgoing.destroy());
    outgoing.on("close", () => onward.destroy());
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return proxy;
}

export async function startRig() {
  const data = mkdtempSync(join(tmpdir(), "scanfit-browser-"));
  const { service, port } = await startService(data);
  const proxy = await startProxy(port);
  const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium",
    args: [
      "--enable-unsafe-swiftshader",
      "--no-proxy-server",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
  // Without a graphics card, pixels and points are most of the time taken, so there are few of both.
  const page = await browser.newPage({ viewport: { width: 1200, height: 700 }, deviceScaleFactor: 0.5 });
  await page.route(/\/preview\?/, (route) => {
    const url = new URL(route.request().url());
    url.searchParams.set("points", "10000");
    return route.continue({ url: url.href });
  });
  page.setDefaultTimeout(PATIENCE_MS);

  /** Exceptions, broken shaders and breaches of the content security policy. Refusals are the tests' own doing. */
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => {
    if (message.type() === "error" && !/status of 4(01|09|22)/.test(message.text())) faults.push(message.text());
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
  return { page, home, port, data, faults, api, stop };
}
