// A result as lists: of its shapes, and of its report. A row names the items of the view that it stands for.
import type { Cuboid, ReportRow, Result, Shape } from "../api/types";
import { h, swatch } from "../ui/dom";
import { fixed, type Lengths, percent, words } from "../ui/format";
import type { Column } from "../ui/table";
import { STATUS_COLOURS, type Status, segmentColour, TYPE_COLOURS } from "../view/colours";
import { vector } from "../view/patches";

export interface Row {
  name: string;
  /** Its type or its status, which it can be filtered by. */
  group: string;
  /** Indices of shapes; then, after the last shape, of report rows. */
  items: number[];
  shapes: Shape[];
  report?: ReportRow;
  /** Made by `mentions`, when it is first needed. */
  searchable?: string;
}

export interface Listing {
  title: string;
  rows: Row[];
  columns: Column<Row>[];
  groups: Record<string, string>;
}

function row(name: string, group: string, items: number[], shapes: Shape[], report?: ReportRow): Row {
  return { name, group, items, shapes, report, searchable: undefined };
}

function searchableText({ name, group, shapes, report }: Row) {
  const sizes = shapes.map((shape) => shape.type === "cylinder" && shape.nominal && `DN ${shape.nominal.dn}`);
  const texts = [
    name,
    words(group),
    report?.prior_id,
    report?.class,
    report?.reason,
    ...sizes,
    ...shapes.map((shape) => shape.id),
  ];
  return texts.filter(Boolean).join(" ").toLowerCase();
}

/** Takes text in lower case. */
export function mentions(row: Row, text: string) {
  row.searchable ??= searchableText(row);
  return row.searchable.includes(text);
}

export const lengthOf = ({ start, end }: { start: number[]; end: number[] }) => vector(start).distanceTo(vector(end));

export function areaOf({ boundary, holes, normal, center }: Extract<Shape, { type: "plane" }>) {
  const [axis, middle] = [vector(normal), vector(center)];
  const twice = (loop: number[][]) =>
    loop.reduce(
      (sum, corner, i) =>
        sum +
        vector(corner)
          .sub(middle)
          .cross(vector(loop[(i + 1) % loop.length]).sub(middle))
          .dot(axis),
      0,
    );
  return [boundary, ...holes].reduce((sum, loop) => sum + twice(loop) / 2, 0); // holes run the other way round
}

/** The one figure that a shape is known by, as a length to sort on and as text. */
function sizeOf(shape: Shape, lengths: Lengths): [number, string] {
  const across = (radius: number): [number, string] => [2 * radius, `Ø ${lengths.number(2 * radius)}`];
  switch (shape.type) {
    case "plane":
      return [Math.sqrt(areaOf(shape)), lengths.area(areaOf(shape))];
    case "cuboid":
      return [Math.cbrt(shape.volume), boxSize(shape, lengths)];
    case "cone":
      return across(Math.max(shape.start_radius, shape.end_radius));
    case "torus":
      return across(shape.minor_radius);
    default:
      return across(shape.radius);
  }
}

const boxSize = (box: Cuboid, lengths: Lengths) =>
  box.size
    .map((edge, axis) => (box.size_status[axis] === "lower_bound" ? "≥" : "") + lengths.number(edge, -1))
    .join(" × ");

function figure(
  title: string,
  width: string,
  key: (row: Row) => number | null | undefined,
  text: (value: number) => string,
): Column<Row> {
  return { title, width, numeric: true, key, cell: (row) => (key(row) == null ? "–" : text(key(row) as number)) };
}

export function shapeListing(result: Result, lengths: Lengths): Listing {
  const boxes = result.shapes.some((shape) => shape.type === "cuboid");
  const size = (row: Row) => sizeOf(row.shapes[0], lengths);
  return {
    title: "Shapes",
    groups: TYPE_COLOURS,
    rows: result.shapes.map((shape, item) => row(shape.id, shape.type, [item], [shape])),
    columns: [
      {
        title: "Shape",
        key: (row) => row.name,
        cell: (row) => h("span", {}, swatch(segmentColour(row.items[0], row.shapes[0])), row.name),
      },
      {
        title: `Size, ${lengths.unit}`,
        width: boxes ? "33%" : "23%",
        numeric: true,
        key: (row) => size(row)[0],
        cell: (row) => size(row)[1],
      },
      figure("Points", "20%", (row) => row.shapes[0].points, fixed),
      figure(
        `RMS, ${lengths.unit}`,
        "21%",
        (row) => row.shapes[0].rms,
        (rms) => lengths.number(rms, 1),
      ),
    ],
  };
}

/** Each element of the design, then the shapes that it lacks. What differs comes first. */
export function reportListing({ shapes, report = [] }: Result, lengths: Lengths): Listing {
  const itemOf = new Map(shapes.map((shape, item) => [shape.id, item]));
  const elements = report.map((element, index) => {
    const items = element.shapes.flatMap((id) => itemOf.get(id) ?? []);
    return row(
      element.name || element.prior_id,
      element.status,
      [...items, shapes.length + index],
      items.map((item) => shapes[item]),
      element,
    );
  });
  const additions = shapes.flatMap((shape, item) => (shape.prior_id ? [] : row(shape.id, "added", [item], [shape])));
  const statuses = Object.keys(STATUS_COLOURS);
  const rank = (row: Row) => statuses.indexOf(row.group);
  return {
    title: "Report",
    groups: STATUS_COLOURS,
    rows: [...elements, ...additions].sort((a, b) => rank(a) - rank(b)),
    columns: [
      { title: "Element", key: (row) => row.name, cell: (row) => h("span", { title: row.name }, row.name) },
      {
        title: "Status",
        width: "25%",
        key: rank,
        cell: (row) => h("span", {}, swatch(STATUS_COLOURS[row.group as Status]), words(row.group)),
      },
      figure(
        `Offset, ${lengths.unit}`,
        "21%",
        (row) => row.report?.offset,
        (offset) => lengths.number(offset),
      ),
      figure("Seen", "13%", (row) => row.report?.coverage, percent),
    ],
  };
}
