// A job's result: the view and the panel, and what ties them together.
import { Matrix4, Vector3 } from "three";
import { getPrior, reach } from "../api/client";
import { emptyPreview, getPreview } from "../api/preview";
import type { Geometry, Job, Prior, Result } from "../api/types";
import { fill, h, warningNotice } from "../ui/dom";
import { duration, fixed, Lengths, METRES, percent } from "../ui/format";
import { STATUS_COLOURS, type Status, segmentColour, statusColour, TYPE_COLOURS, UNLABELLED } from "../view/colours";
import { Emphasis } from "../view/materials";
import { vector } from "../view/patches";
import { type Design, Viewer } from "../view/viewer";
import { dimensionTags, nameTag } from "./details";
import { Panel } from "./panel";
import { reportListing, shapeListing } from "./rows";
import { ViewControls } from "./view-controls";

const RAMP_SIGMAS = 4; // of the noise, beyond which a point is plainly off its shape
const MOST_TAGGED_BOXES = 3; // with more, only the selected one shows its dimensions

function designOf(prior: Prior, result: Result, lengths: Lengths): Design {
  const itemOf = new Map(result.report?.map((row, index) => [row.prior_id, result.shapes.length + index]));
  const shapes = prior.shapes.flatMap((shape) => {
    const item = itemOf.get(shape.element ?? shape.id ?? "");
    return item === undefined ? [] : { geometry: shape as unknown as Geometry, item };
  });
  const place = result.transform ? new Matrix4().fromArray(result.transform.flat()).transpose() : new Matrix4();
  return {
    shapes,
    place: place.scale(new Vector3().setScalar(prior.units ? METRES[prior.units] / lengths.metres : 1)),
  };
}

function summary(result: Result, lengths: Lengths, shown: number) {
  const figures = [
    ["Points", fixed(result.points)],
    shown < result.points && ["Shown", fixed(shown)],
    ["On a shape", percent(result.labelled / result.points)],
    ["Noise", lengths.text(result.noise, 1)],
    result.runs && ["Pipe runs", fixed(result.runs.length)],
    result.common_shift && ["Common shift", lengths.text(vector(result.common_shift).length())],
    ["Fitted in", duration(result.timing.total)],
  ];
  return h(
    "dl",
    "summary",
    ...figures.map((figure) => figure && h("div", {}, h("dt", {}, figure[0]), h("dd", {}, figure[1]))),
  );
}

class Presenter {
  private readonly controls: ViewControls;
  /** For each item. */
  private readonly statuses: Status[];
  /** Likewise, for the present colouring. */
  private colours: string[] = [];

  constructor(
    private readonly result: Result,
    private readonly lengths: Lengths,
    private readonly viewer: Viewer,
    private readonly panel: Panel,
  ) {
    const { shapes, report = [] } = result;
    const statusOf = new Map(report.map((row) => [row.prior_id, row.status]));
    this.statuses = [
      ...shapes.map((shape) => statusOf.get(shape.prior_id ?? "") ?? "added"),
      ...report.map((row) => row.status),
    ];
    const colourings = [...(report.length ? ["status"] : []), "segment", "type", "distance"];
    this.controls = new ViewControls(viewer, colourings, lengths, () => {
      // Solid shapes would cover the points that lie just inside them.
      this.controls.setLayer("shapes", this.controls.colouring !== "distance");
      this.recolour();
    });
    viewer.onPick = (item) => panel.selectItem(item);
    panel.onChoose = (row) => viewer.flyTo(row.items);
    panel.onChange = () => this.present();
  }

  recolour() {
    this.colours = this.statuses.map((_, item) => this.colourOf(item));
    this.explainColours();
    this.present();
  }

  private present() {
    const { selected, matching } = this.panel;
    const [chosen, passing] = [new Set(selected?.items), matching && new Set(matching.flatMap((row) => row.items))];
    this.colours.forEach((colour, item) => {
      const rest = passing && !passing.has(item) ? Emphasis.Faded : Emphasis.Normal;
      this.viewer.paint(item, colour, chosen.has(item) ? Emphasis.Selected : rest);
    });
    this.viewer.setTags(this.tags());
  }

  private colourOf(item: number) {
    const [shape, status, { colouring }] = [this.result.shapes.at(item), this.statuses[item], this.controls];
    if (!shape) return STATUS_COLOURS[status];
    if (colouring === "status") return statusColour(status, shape);
    return colouring === "segment" ? segmentColour(item, shape) : TYPE_COLOURS[shape.type];
  }

  private explainColours() {
    const { controls, result } = this;
    const rampEnd = RAMP_SIGMAS * result.noise || Number.EPSILON;
    const present = (colours: Record<string, string>, names: string[]) =>
      Object.entries(colours).filter(([name]) => names.includes(name));
    this.viewer.colourByDistance(controls.colouring === "distance" ? rampEnd : 0);
    if (controls.colouring === "distance") controls.showRamp(this.lengths.text(rampEnd));
    else if (controls.colouring === "status") controls.showKey(present(STATUS_COLOURS, this.statuses));
    else
      controls.showKey([
        ...(controls.colouring === "type"
          ? present(
              TYPE_COLOURS,
              result.shapes.map((shape) => shape.type),
            )
          : []),
        ["on no shape", UNLABELLED],
      ]);
  }

  private tags() {
    const { viewer, lengths } = this;
    const { selected } = this.panel;
    const boxes = (selected ?? this.result).shapes.filter((shape) => shape.type === "cuboid");
    if (boxes.length > 0 && boxes.length <= MOST_TAGGED_BOXES)
      return boxes.flatMap((box) => dimensionTags(box, viewer.origin, lengths));
    const bounds = viewer.boundsOf(selected?.items.slice(0, 1) ?? []);
    return selected && !bounds.isEmpty() ? [nameTag(selected, bounds.getCenter(new Vector3()), lengths)] : [];
  }
}

export async function showResult(
  job: Job,
  result: Result,
  body: HTMLElement,
  notices: HTMLElement,
  leaving: AbortSignal,
) {
  const warnings = [
    ...result.warnings,
    ...(result.partial ? ["The job was stopped early; this is its best model so far."] : []),
  ];
  // A result outlives its files, and is worth showing without them.
  const without = (what: string) => (error: Error) => void warnings.push(`${what}: ${error.message}`);
  const [preview, prior] = await Promise.all([
    getPreview(reach(job.links.preview), leaving).catch(without("No points are shown")),
    job.prior ? getPrior(job.prior, leaving).catch(without("The design is not shown")) : undefined,
  ]);
  leaving.throwIfAborted();
  const { shapes, report = [] } = result;
  const lengths = new Lengths(result);
  const panel = new Panel(
    [...(report.length ? [reportListing(result, lengths)] : []), shapeListing(result, lengths)],
    lengths,
  );
  const scene = h("div", "scene", summary(result, lengths, preview?.count ?? 0));
  fill(notices, ...warnings.map(warningNotice));
  fill(body, scene, panel.element);
  try {
    const [origin = [0, 0, 0]] = shapes.slice(0, 1).map((shape) => ("center" in shape ? shape.center : shape.start));
    const viewer = new Viewer(
      preview ?? emptyPreview(0, origin),
      shapes,
      prior && designOf(prior, result, lengths),
      shapes.length + report.length,
    );
    leaving.addEventListener("abort", () => viewer.dispose());
    scene.prepend(viewer.element);
    new Presenter(result, lengths, viewer, panel).recolour();
    viewer.overview("z");
  } catch (error) {
    notices.append(warningNotice(`The 3D view, which needs WebGL 2, could not start: ${(error as Error).message}`));
  }
  if (job.type === "cuboid") panel.selectItem(0);
}
