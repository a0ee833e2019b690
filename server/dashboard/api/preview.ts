// The thinned points of a cloud or a job. openapi.yaml gives the layout.
import { send } from "./client";

const HEADER_BYTES = 40;

export interface Preview {
  count: number;
  total: number;
  origin: number[];
  positions: Float32Array;
  labels: Int32Array;
  distances: Float32Array;
}

export function emptyPreview(count: number, origin: number[]): Preview {
  const labels = new Int32Array(count).fill(-1);
  return {
    count,
    total: count,
    origin,
    positions: new Float32Array(3 * count),
    labels,
    distances: new Float32Array(count),
  };
}

/** The points come back shuffled, so that any first part of them is an even sample. */
export async function getPreview(address: string, signal: AbortSignal): Promise<Preview> {
  const bytes = await (await send(address, signal)).arrayBuffer();
  const [, count, total, labelled] = new Uint32Array(bytes, 0, 4);
  const preview = { ...emptyPreview(count, [...new Float64Array(bytes, 16, 3)]), total };
  const reals = new Float32Array(bytes, HEADER_BYTES);
  const wholes = new Int32Array(bytes, HEADER_BYTES);
  const order = new Uint32Array(count);
  for (let i = 0; i < count; i++) {
    const other = Math.floor(Math.random() * (i + 1));
    order[i] = order[other];
    order[other] = i;
  }
  const { positions, labels, distances } = preview;
  for (let from = 0; from < count; from++) {
    const to = order[from];
    for (let axis = 0; axis < 3; axis++) positions[3 * to + axis] = reals[3 * from + axis];
    if (!labelled) continue;
    labels[to] = wholes[3 * count + from];
    distances[to] = reals[4 * count + from];
  }
  return preview;
}
