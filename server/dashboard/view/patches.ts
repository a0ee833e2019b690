// Shapes as parametric patches, which the view turns into triangles and the samples into points. All in doubles.
import { Vector3 } from "three";
import type { Geometry } from "../api/types";

const TURN = 2 * Math.PI;

export interface Patch {
  /** How far it curves along u and along v, in turns. */
  turns: [number, number];
  /** Takes u and v from 0 to 1. */
  at(u: number, v: number): { position: Vector3; normal: Vector3 };
}

type Of<Type> = Extract<Geometry, { type: Type }>;

export const vector = (values: number[]) => new Vector3().fromArray(values);

export function perpendiculars(axis: Vector3): [Vector3, Vector3] {
  const first = (Math.abs(axis.x) < 0.9 ? new Vector3(1, 0, 0) : new Vector3(0, 1, 0)).cross(axis).normalize();
  return [first, axis.clone().cross(first)];
}

function around(first: Vector3, second: Vector3, angle: number) {
  return first.clone().multiplyScalar(Math.cos(angle)).addScaledVector(second, Math.sin(angle));
}

export function parallelogram(corner: Vector3, along: Vector3, across: Vector3): Patch {
  const normal = along.clone().cross(across).normalize();
  return {
    turns: [0, 0],
    at: (u, v) => ({ position: corner.clone().addScaledVector(along, u).addScaledVector(across, v), normal }),
  };
}

/** A box's three edges, as vectors. */
export function boxEdges({ rotation, size }: Of<"cuboid">) {
  return size.map((length, axis) => vector(rotation.map((row) => row[axis] * length)));
}

function boxFaces(box: Of<"cuboid">) {
  const edges = boxEdges(box);
  const corner = edges.reduce((sum, edge) => sum.addScaledVector(edge, -0.5), vector(box.center));
  return edges.flatMap((edge, axis) => {
    const [along, across] = [edges[(axis + 1) % 3], edges[(axis + 2) % 3]];
    return [parallelogram(corner, across, along), parallelogram(corner.clone().add(edge), along, across)];
  });
}

function tube(shape: Of<"cylinder" | "cone">, startRadius: number, endRadius: number): Patch {
  const [start, end] = [vector(shape.start), vector(shape.end)];
  const axis = end.clone().sub(start).normalize();
  const [first, second] = perpendiculars(axis);
  const lean = Math.atan2(startRadius - endRadius, start.distanceTo(end));
  return {
    turns: [1, 0],
    at(u, v) {
      const outward = around(first, second, TURN * u);
      const radius = startRadius + v * (endRadius - startRadius);
      return {
        position: start.clone().lerp(end, v).addScaledVector(outward, radius),
        normal: around(outward, axis, lean),
      };
    },
  };
}

function ball({ center, radius }: Of<"sphere">): Patch {
  return {
    turns: [1, 1 / 2],
    at(u, v) {
      const normal = new Vector3().setFromSphericalCoords(1, Math.PI * v, TURN * u);
      return { position: vector(center).addScaledVector(normal, radius), normal };
    },
  };
}

function bend(torus: Of<"torus">): Patch {
  const [axis, start] = [vector(torus.axis), vector(torus.start_direction)];
  const side = axis.clone().cross(start);
  const turns = torus.sweep_deg / 360;
  return {
    turns: [1, turns],
    at(u, v) {
      const spoke = around(start, side, TURN * turns * v);
      const normal = around(spoke, axis, TURN * u);
      const middle = vector(torus.center).addScaledVector(spoke, torus.major_radius);
      return { position: middle.addScaledVector(normal, torus.minor_radius), normal };
    },
  };
}

/** A plane has none, as its outline can be any polygon. */
export function patchesOf(shape: Geometry): Patch[] {
  switch (shape.type) {
    case "plane":
      return [];
    case "cuboid":
      return boxFaces(shape);
    case "cylinder":
      return [tube(shape, shape.radius, shape.radius)];
    case "cone":
      return [tube(shape, shape.start_radius, shape.end_radius)];
    case "sphere":
      return [ball(shape)];
    case "torus":
      return [bend(shape)];
  }
}
