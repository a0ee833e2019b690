// A whole model in four buffers, so that thousands of shapes take four draw calls. Each vertex names its item.
import { Box3, BufferAttribute, BufferGeometry, Matrix3, type Matrix4, ShapeUtils, Vector2, Vector3 } from "three";
import type { Geometry } from "../api/types";
import { type Patch, patchesOf, perpendiculars, vector } from "./patches";

const CORNERS = [
  [0, 0],
  [1, 0],
  [1, 1],
  [0, 1],
];

/** Sides to a full turn. A model of more than SMOOTH_SHAPES gets fewer, which keeps its triangles about as many. */
const [MOST_SIDES, LEAST_SIDES, SMOOTH_SHAPES] = [24, 8, 5000];

/** A typed array that grows, as millions of numbers in a plain one keep the garbage collector busy. */
class List<Values extends Float32Array | Int32Array | Uint32Array> {
  length = 0;
  private room: Values;

  constructor(private readonly Kind: new (length: number) => Values) {
    this.room = new Kind(1024);
  }

  get values() {
    return this.room.subarray(0, this.length) as Values;
  }

  push(value: number) {
    if (this.length === this.room.length) {
      const full = this.room;
      this.room = new this.Kind(2 * full.length);
      this.room.set(full);
    }
    this.room[this.length++] = value;
  }

  pushThree(first: number, second: number, third: number) {
    this.push(first);
    this.push(second);
    this.push(third);
  }
}

class Buffers {
  readonly positions = new List(Float32Array);
  readonly normals = new List(Float32Array);
  readonly items = new List(Int32Array);
  readonly indices = new List(Uint32Array);

  geometry() {
    return new BufferGeometry()
      .setAttribute("position", new BufferAttribute(this.positions.values, 3))
      .setAttribute("normal", new BufferAttribute(this.normals.values, 3))
      .setAttribute("item", new BufferAttribute(this.items.values, 1))
      .setIndex(new BufferAttribute(this.indices.values, 1));
  }
}

export class Model {
  readonly curved = new Buffers();
  readonly boxes = new Buffers();
  readonly sheets = new Buffers();
  readonly edges = new Buffers();
  readonly bounds = new Map<number, Box3>();
  private readonly turn: Matrix3;
  private readonly sides: number;
  private readonly placed = new Vector3();
  private readonly turned = new Vector3();
  /** Of the item that is being added. */
  private box = new Box3();

  /** `place` takes shapes to near the origin while they are still doubles, so that survey coordinates lose nothing. */
  constructor(
    shapes: { geometry: Geometry; item: number }[],
    private readonly place: Matrix4,
  ) {
    this.turn = new Matrix3().getNormalMatrix(place);
    this.sides = Math.max(LEAST_SIDES, MOST_SIDES * Math.min(1, Math.sqrt(SMOOTH_SHAPES / shapes.length)));
    for (const { geometry, item } of shapes) this.add(geometry, item);
  }

  private add(shape: Geometry, item: number) {
    this.box = this.bounds.get(item) ?? new Box3();
    this.bounds.set(item, this.box);
    if (shape.type === "plane") this.addSheet([shape.boundary, ...shape.holes], vector(shape.normal), item);
    for (const patch of patchesOf(shape)) {
      this.addPatch(shape.type === "cuboid" ? this.boxes : this.curved, patch, item);
      if (shape.type === "cuboid")
        this.addLoop(
          CORNERS.map(([u, v]) => patch.at(u, v).position),
          patch.at(0, 0).normal,
          item,
        );
    }
  }

  private addVertex(to: Buffers, position: Vector3, normal: Vector3, item: number) {
    const placed = this.placed.copy(position).applyMatrix4(this.place);
    const turned = this.turned.copy(normal).applyNormalMatrix(this.turn);
    this.box.expandByPoint(placed);
    to.positions.pushThree(placed.x, placed.y, placed.z);
    to.normals.pushThree(turned.x, turned.y, turned.z);
    to.items.push(item);
    return to.items.length - 1;
  }

  private addPatch(to: Buffers, patch: Patch, item: number) {
    const [columns, rows] = patch.turns.map((turns) => Math.max(1, Math.ceil(this.sides * turns)));
    for (let row = 0; row <= rows; row++)
      for (let column = 0; column <= columns; column++) {
        const { position, normal } = patch.at(column / columns, row / rows);
        const here = this.addVertex(to, position, normal, item);
        const below = here - columns - 1;
        if (row === 0 || column === 0) continue;
        to.indices.pushThree(below - 1, below, here);
        to.indices.pushThree(below - 1, here, here - 1);
      }
  }

  private addLoop(loop: Vector3[], normal: Vector3, item: number) {
    const first = this.edges.items.length;
    loop.forEach((corner, i) => {
      this.edges.indices.push(this.addVertex(this.edges, corner, normal, item));
      this.edges.indices.push(first + ((i + 1) % loop.length));
    });
  }

  private addSheet(polygons: number[][][], normal: Vector3, item: number) {
    const loops = polygons.map((polygon) => polygon.map(vector));
    const [across, up] = perpendiculars(normal);
    const flatten = (corner: Vector3) => {
      const offset = corner.clone().sub(loops[0][0]);
      return new Vector2(offset.dot(across), offset.dot(up));
    };
    const [outline, ...holes] = loops.map((loop) => loop.map(flatten));
    const vertices = loops.flat().map((corner) => this.addVertex(this.sheets, corner, normal, item));
    for (const corner of ShapeUtils.triangulateShape(outline, holes).flat()) this.sheets.indices.push(vertices[corner]);
    for (const loop of loops) this.addLoop(loop, normal, item);
  }
}
