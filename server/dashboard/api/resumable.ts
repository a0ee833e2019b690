// A file sent by tus. It goes on after a cut by itself, and after a reload once the same file is chosen again.
import { type DetailedError, defaultOptions, type HttpRequest, type HttpResponse, Upload } from "tus-js-client";
import { credentials, reach, refusal, renewToken, ServiceError, send, unreachable } from "./client";

/** A proxy may hold back a request until it is whole, and then a cut loses all of it. */
const REQUEST_BYTES = 256 << 20;
/** Milliseconds before each try that gets no further: about ten minutes in all. */
const RETRY_DELAYS = [0, 250, 500, 1000, ...Array(200).fill(3000)];
/** A token that has run out, a request that went too slowly or was overtaken, and a service that is busy or away. */
const PASSING_STATUSES = [401, 408, 409, 429, 502, 503, 504];

export type OnProgress = (stage: string, share?: number) => void;

/** Throws a refusal that is final as a ServiceError. Left alone, the library takes any for a reason to start over. */
async function checkReply(request: HttpRequest, reply: HttpResponse) {
  const status = reply.getStatus();
  if (status < 300 || (status === 404 && request.getMethod() === "HEAD")) return;
  const error = refusal(status, reply.getHeader("Content-Type") ?? null, reply.getBody());
  if (!PASSING_STATUSES.includes(status)) throw error;
  if (status === 401) await renewToken({ Authorization: request.getHeader("Authorization") ?? "" }, error.message);
  await new Promise((resolve) => setTimeout(resolve, 1000 * (Number(reply.getHeader("Retry-After")) || 0)));
  throw new Error(error.message);
}

const finalCause = (error: Error) => {
  const cause = (error as DetailedError).causingError;
  return cause instanceof ServiceError ? cause : undefined;
};

export class ResumableFile {
  private readonly upload: Upload;

  /** `place` tells apart the files of one job, which may come from different folders and look alike. */
  constructor(file: File, place: number, about: Record<string, string>) {
    const metadata = { ...about, name: file.name, temporary: "true" };
    const fingerprint = JSON.stringify([location.pathname, place, file.size, file.lastModified, metadata]);
    this.upload = new Upload(file, {
      endpoint: new URL("v1/uploads", location.href).href,
      metadata,
      fingerprint: async () => fingerprint,
      chunkSize: REQUEST_BYTES,
      retryDelays: RETRY_DELAYS,
      onAfterResponse: checkReply,
      onBeforeRequest: (request) => {
        for (const [name, value] of Object.entries(credentials())) request.setHeader(name, value);
      },
      onUploadUrlAvailable: () => {
        this.upload.url = reach(this.upload.url ?? "");
      },
    });
  }

  /** Gives the file's id. */
  async send(show: OnProgress, signal: AbortSignal): Promise<string> {
    const [earlier] = await this.upload.findPreviousUploads();
    if (earlier) this.upload.resumeFromPreviousUpload(earlier);
    signal.throwIfAborted();
    let share = 0;
    await new Promise((resolve, reject) => {
      const { options } = this.upload;
      options.onSuccess = resolve;
      options.onError = (error) => reject(finalCause(error) ?? unreachable());
      options.onProgress = (sent, total) => {
        share = sent / (total || 1);
        show("Uploading", share);
      };
      options.onShouldRetry = (error) => {
        show("Reconnecting", share);
        return !finalCause(error) && !signal.aborted;
      };
      signal.addEventListener("abort", () => reject(signal.reason));
      this.upload.start();
    });
    return this.upload.url?.split("/").pop() ?? "";
  }

  /** So that choosing the file again starts afresh. */
  async forget() {
    for (const { urlStorageKey } of await this.upload.findPreviousUploads())
      await defaultOptions.urlStorage?.removeUpload(urlStorageKey);
  }

  async withdraw() {
    await Promise.all([this.upload.abort(), this.forget()]);
    if (this.upload.url)
      await send(this.upload.url, undefined, { method: "DELETE", headers: { "Tus-Resumable": "1.0.0" } });
  }
}
