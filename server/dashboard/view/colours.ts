import { Color } from "three";
import type { ReportRow, Shape } from "../api/types";

export type Status = ReportRow["status"] | "added";

/** In the order in which a reader should hear of them. */
export const STATUS_COLOURS: Record<Status, string> = {
  moved: "#ffab2e",
  resized: "#c77dff",
  not_found: "#ff5468",
  added: "#3fa9ff",
  not_checked: "#8d97a8",
  as_designed: "#4cc9a0",
};

export const TYPE_COLOURS: Record<Shape["type"], string> = {
  plane: "#8fa3bf",
  cylinder: "#3fa9ff",
  torus: "#ffab2e",
  cone: "#c77dff",
  sphere: "#ff6b8b",
  cuboid: "#4cc9a0",
};

export const UNLABELLED = "#6b7585";
/** For a scan with no shapes to stand out from it. */
export const BARE_SCAN = "#aebbd0";

/** From on the shape to far from it. Lightness rises throughout, so that it reads without colour vision too. */
export const DISTANCE_RAMP = ["#33508f", "#2596a8", "#6fd07a", "#fff04d"];

const muted = (colour: string) => `#${new Color(colour).lerp(new Color(UNLABELLED), 0.85).getHexString()}`;
/** Planes that need no attention are muted, so that what does stands out against the walls. */
const PLANE_COLOURS = {
  ...STATUS_COLOURS,
  as_designed: muted(STATUS_COLOURS.as_designed),
  added: muted(STATUS_COLOURS.added),
};

export const statusColour = (status: Status, shape: Shape) =>
  (shape.type === "plane" ? PLANE_COLOURS : STATUS_COLOURS)[status];

/** Steps of the golden angle keep any run of segments far apart in hue. */
export function segmentColour(index: number, shape: Shape) {
  const flat = shape.type === "plane"; // and so most likely the background
  const hue = (0.56 + index * 0.381966) % 1;
  return `#${new Color().setHSL(hue, flat ? 0.15 : 0.66, (flat ? 0.5 : 0.6) + 0.04 * (index % 3)).getHexString()}`;
}
