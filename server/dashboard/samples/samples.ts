// A generated scene for some types of job, in metres.
import { MathUtils, type Vector3 } from "three";
import type { Geometry, JobType, Options } from "../api/types";
import { boxEdges, parallelogram, patchesOf, vector } from "../view/patches";
import { DN, run, straight } from "./pipework";
import { scan } from "./scanner";

export interface Sample {
  name: string;
  truth: string;
  make(): { cloud: File; prior?: File; options?: Options };
}

type Box = Extract<Geometry, { type: "cuboid" }>;

const sheet = (corner: number[], along: number[], across: number[]) =>
  parallelogram(vector(corner), vector(along), vector(across));
const floor = (width: number, depth: number) => sheet([0, 0, 0], [width, 0, 0], [0, depth, 0]);

/** Upright, on the middle of its base. */
function box([x, y, z]: number[], size: number[], degrees: number): Box {
  const [cos, sin] = [Math.cos, Math.sin].map((of) => of(MathUtils.degToRad(degrees)));
  return {
    type: "cuboid",
    center: [x, y, z + size[2] / 2],
    size,
    rotation: [
      [cos, -sin, 0],
      [sin, cos, 0],
      [0, 0, 1],
    ],
  };
}

/** Whether a point is just under a box, or inside it. */
function isCovered(point: Vector3, cover: Box) {
  const offset = vector(cover.center)
    .sub(point)
    .setZ(cover.center[2] - point.z - 0.001);
  return boxEdges(cover).every((edge) => Math.abs(offset.dot(edge)) < edge.lengthSq() / 2 - 1e-6);
}

function boxesOnFloor(name: string, boxes: Box[], [width, depth]: number[], density: number, stations: number[][]) {
  const cloud = scan(name, {
    surfaces: [
      [boxes.flatMap(patchesOf), density],
      [[floor(width, depth)], density / 3],
    ],
    stations: stations.map(vector),
    noise: 0.002,
    hidden: (point) => boxes.some((cover) => isCovered(point, cover)),
  });
  return { cloud };
}

function carton() {
  return boxesOnFloor("carton.ply", [box([0.5, 0.45, 0], [0.6, 0.4, 0.3], -15)], [1, 0.9], 50000, [
    [2, -2, 2],
    [-2, -1, 2],
  ]);
}

function parcels() {
  const boxes = [
    box([0.6, 1.5, 0], [0.8, 0.6, 0.5], 10),
    box([0.58, 1.5, 0.5], [0.4, 0.3, 0.25], 35),
    box([1.85, 1.45, 0], [0.5, 0.5, 0.7], -20),
    box([0.7, 0.5, 0], [0.6, 0.4, 0.3], -25),
    box([1.8, 0.5, 0], [0.35, 0.25, 0.2], 30),
  ];
  return boxesOnFloor("parcels.ply", boxes, [2.5, 2.1], 25000, [
    [4, -3, 3],
    [-3, -2, 3],
    [1, 6, 3],
  ]);
}

function skid() {
  const shapes: Geometry[] = [
    { type: "cone", start: [0.6, 1.2, 0.35], end: [0.6, 1.2, 0.8], start_radius: DN[150], end_radius: 0.4 },
    straight([0.6, 1.2, 0.8], [0.6, 1.2, 1.6], 0.4),
    straight([0.6, 1.2, 0], [0.6, 1.2, 0.35], DN[150]),
    ...run(DN[150], [1, 1.2, 1.35], [2, 1.2, 1.35], [2, 1.2, 0.74]),
    { type: "sphere", center: [2, 1.2, 0.4], radius: 0.35 },
    ...run(DN[100], [2, 0.855, 0.4], [2, 0.3, 0.4], [0.9, 0.3, 0.4], [0.9, 0.3, 0]),
  ];
  const stations = [
    [4, -2, 2],
    [-2, -2, 1],
    [1, 5, 2],
  ].map(vector);
  return {
    cloud: scan("skid.ply", {
      surfaces: [
        [shapes.flatMap(patchesOf), 25000],
        [[floor(2.7, 1.9)], 10000],
      ],
      stations,
      noise: 0.001,
    }),
  };
}

const ROOM = [6, 4, 2.8];

/** By tag. As built, one line has moved, one is a size larger, one is missing and one is new. */
function plantLines(built: boolean): Record<string, Geometry[]> {
  const steam = built ? 2.3 : 2.6;
  return {
    "CW-101 Cooling supply": run(DN[200], [0.7, 3.5, 0], [0.7, 3.5, 2.3], [6, 3.5, 2.3]),
    "CW-102 Cooling return": run(DN[200], [1.4, 3.5, 0], [1.4, 3.5, 1.75], [6, 3.5, 1.75]),
    "ST-201 Steam": run(DN[150], [0, steam, 2.1], [4.3, steam, 2.1], [4.3, steam, 0]),
    "PW-301 Process water": run(
      built ? DN[200] : DN[150],
      [2.3, 0.9, 0],
      [2.3, 0.9, 0.8],
      [5.2, 0.9, 0.8],
      [5.2, 4, 0.8],
    ),
    "FW-401 Fire water": run(DN[250], [0, 0.8, 0.5], [1.2, 0.8, 0.5], [1.2, 2, 0.5], [3.2, 2, 0.5], [3.2, 2, 0]),
    ...(built
      ? { "CA-601 Compressed air": run(DN[80], [2.2, 4, 1.1], [2.2, 3.2, 1.1], [3.6, 3.2, 1.1], [3.6, 3.2, 0]) }
      : { "DR-501 Drain": run(DN[100], [0, 1.5, 1.6], [2.2, 1.5, 1.6], [2.2, 1.5, 2.8]) }),
  };
}

function plantDesign() {
  const shapes = Object.entries(plantLines(false)).flatMap(([line, parts]) => {
    const [tag] = line.split(" ");
    return parts.map((shape, i) => ({
      ...shape,
      id: `${tag}/${i + 1}`,
      name: `${line} ${i + 1}`,
      class: shape.type === "torus" ? "Elbow" : "Pipe",
    }));
  });
  return new File([JSON.stringify({ units: "m", shapes })], "plant-room-design.json");
}

function plantRoom() {
  const walls = patchesOf(box([ROOM[0] / 2, ROOM[1] / 2, 0], ROOM, 0));
  const inward = walls.map((wall) => ({
    ...wall,
    at: (u: number, v: number) => ({ ...wall.at(u, v), normal: wall.at(u, v).normal.clone().negate() }),
  }));
  const pipes = Object.values(plantLines(true)).flat().flatMap(patchesOf);
  const stations = [
    [1.5, 0.3, 1.5],
    [4.5, 1.7, 1.4],
    [2.8, 2.9, 1.5],
  ];
  const cloud = scan("plant-room.ply", {
    surfaces: [
      [pipes, 6000],
      [inward, 1800],
    ],
    stations: stations.map(vector),
    noise: 0.002,
  });
  return { cloud, prior: plantDesign(), options: { stations } };
}

export const SAMPLES = {
  reconstruct: { name: "Plant room", truth: "Four pipe runs differ from the design.", make: plantRoom },
  segment: { name: "Process skid", truth: "A hopper, a spherical tank and their pipes.", make: skid },
  cuboids: { name: "Parcels", truth: "Five boxes, two of them stacked.", make: parcels },
  cuboid: { name: "Carton", truth: "600 × 400 × 300 mm, with 2 mm of noise.", make: carton },
} satisfies Partial<Record<JobType, Sample>>;
