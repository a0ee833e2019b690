// The 3D view of one job: its points, its shapes and the ghost of its design, all relative to the preview's origin.
import {
  Box3,
  Box3Helper,
  BufferAttribute,
  BufferGeometry,
  Group,
  LineSegments,
  Matrix4,
  Mesh,
  type Plane,
  Points,
  type ShaderMaterial,
  Sphere,
  Vector3,
} from "three";
import type { Preview } from "../api/preview";
import type { Geometry, Shape } from "../api/types";
import { h } from "../ui/dom";
import { BARE_SCAN } from "./colours";
import {
  createUniforms,
  type Emphasis,
  type Finish,
  paintItem,
  pointMaterial,
  shapeMaterial,
  type Uniforms,
} from "./materials";
import { Model } from "./model";
import { normalsOf } from "./normals";
import { vector } from "./patches";
import { extentOf, headingOf, samplePoints, wallsOf } from "./room";
import { Stage } from "./stage";

const CLICK_PIXELS = 4; // a press that moves further is a drag
const WALL_MARGIN = 0.012; // of the scene's radius: a cut wall takes its noise with it
const SECTION_MARGIN = 0.03; // of each side, even a flat scan's: a section box at its largest cuts nothing
const COVERED_AREA = 4; // in squares of that radius: what all the points together cover
const POINT_PIXELS = [1.2, 3];

type Finishes = Record<"curved" | "boxes" | "sheets" | "edges", Finish>;

const BUILT: Finishes = {
  curved: { opacity: [1, 1], lit: true },
  boxes: { opacity: [0.6, 0.6], lit: true },
  sheets: { opacity: [0.45, 0.45], lit: true },
  edges: { opacity: [0.8, 0.8], lit: false, lift: 0.006 },
};
const GHOST: Finishes = {
  curved: { opacity: [0.2, 0.95], lit: false },
  boxes: { opacity: [0.08, 0.08], lit: false },
  sheets: { opacity: [0.02, 0.02], lit: false },
  edges: { opacity: [0.45, 0.45], lit: false },
};

/** Where the camera starts, for each axis that may point up. Depth cameras have y down, and look along z. */
export const UPRIGHTS = {
  z: { label: "Z up", up: [0, 0, 1], from: [0.55, -1, 0.62] },
  y: { label: "Y up", up: [0, 1, 0], from: [0.55, 0.62, 1] },
  camera: { label: "Y down", up: [0, -1, 0], from: [0.2, -0.25, -1] },
};

export interface Design {
  shapes: { geometry: Geometry; item: number }[];
  /** Into the cloud's frame and units. */
  place: Matrix4;
}

/** An element that follows a place in the scene. */
export interface Tag {
  element: HTMLElement;
  place(eye: Vector3): Vector3;
}

export interface Section {
  /** Radians about z. */
  turn: number;
  /** For each axis, the shares of the scene's extent between which to keep. */
  spans: number[][];
}

export class Viewer {
  readonly element = h("div", "viewer");
  readonly layers = { points: new Group(), shapes: new Group(), design: new Group() };
  readonly origin: Vector3;
  readonly radius: number;
  readonly heading: number;
  readonly walls: Plane[];
  onPick?: (item: number | undefined) => void;
  private readonly stage: Stage;
  private readonly uniforms: Uniforms;
  private readonly models: Model[] = [];
  private readonly cloud = new BufferGeometry();
  private readonly sample: Vector3[];
  private readonly sectionFrame = new Group();
  private readonly sectionBox = new Box3();
  private readonly tagLayer = h("div", "tags");
  private tags: Tag[] = [];
  private cutsWalls = false;

  /** A shape's item is its index; the design's follow, up to `items`. */
  constructor(
    private readonly preview: Preview,
    shapes: Shape[],
    design: Design | undefined,
    items: number,
  ) {
    this.origin = vector(preview.origin);
    this.uniforms = createUniforms(items);
    if (shapes.length === 0) this.uniforms.unlabelled.value.set(BARE_SCAN);
    const local = new Matrix4().makeTranslation(this.origin.clone().negate());
    const built = this.addModel(this.layers.shapes, BUILT, {
      shapes: shapes.map((geometry, item) => ({ geometry, item })),
      place: local,
    });
    if (design) this.addModel(this.layers.design, GHOST, { ...design, place: local.clone().multiply(design.place) });
    this.addPoints(shapes);
    const corners = () => [built.edges, built.curved].flatMap(({ positions }) => samplePoints(positions.values));
    this.sample = preview.count ? samplePoints(preview.positions) : corners();
    const whole = extentOf(this.sample).getBoundingSphere(new Sphere());
    this.radius = whole.radius ||= 1;
    this.heading = headingOf(shapes);
    this.walls = wallsOf(shapes, this.origin, this.sample, WALL_MARGIN * this.radius);
    this.stage = new Stage(whole, (detail) => this.prepare(detail));
    this.sectionFrame.add(new Box3Helper(this.sectionBox, "#dfe7f5")).visible = false;
    this.stage.scene.add(...Object.values(this.layers), this.sectionFrame);
    this.element.append(this.stage.canvas, this.tagLayer);
    this.listenForClicks();
  }

  dispose() {
    this.stage.dispose();
  }

  /** Call it once the element is in the page. */
  overview(upright: keyof typeof UPRIGHTS) {
    const [up, from] = [vector(UPRIGHTS[upright].up), vector(UPRIGHTS[upright].from)];
    this.stage.overview(up, upright === "z" ? from.applyAxisAngle(up, this.heading) : from);
  }

  paint(item: number, colour: string, emphasis: Emphasis) {
    paintItem(this.uniforms, item, colour, emphasis);
    this.stage.redraw();
  }

  /** 0 colours points by their items again. */
  colourByDistance(rampEnd: number) {
    this.uniforms.rampEnd.value = rampEnd;
    this.stage.redraw();
  }

  showLayer(name: keyof Viewer["layers"], visible: boolean) {
    this.layers[name].visible = visible;
    this.stage.redraw();
  }

  /** Hides whichever walls stand between the camera and the room. */
  cutWalls(cut: boolean) {
    this.cutsWalls = cut;
    this.stage.redraw();
  }

  setSection(section: Section | undefined) {
    const into = this.uniforms.intoSection.value.makeScale(0, 0, 0);
    this.sectionFrame.visible = Boolean(section);
    if (section) {
      const extent = extentOf(this.sample, section.turn);
      extent.expandByVector(
        extent
          .getSize(new Vector3())
          .addScalar(SECTION_MARGIN * this.radius)
          .multiplyScalar(SECTION_MARGIN),
      );
      const corner = (end: number) =>
        vector(section.spans.map((span) => span[end]))
          .multiply(extent.getSize(new Vector3()))
          .add(extent.min);
      const half = this.sectionBox.set(corner(0), corner(1)).getSize(new Vector3()).divideScalar(2);
      this.sectionFrame.rotation.z = section.turn;
      into
        .makeRotationZ(section.turn)
        .multiply(new Matrix4().makeTranslation(this.sectionBox.getCenter(new Vector3())));
      into.scale(half).invert();
    }
    this.stage.moved();
  }

  setTags(tags: Tag[]) {
    this.tags = tags;
    this.tagLayer.replaceChildren(...tags.map((tag) => tag.element));
    this.stage.redraw();
  }

  boundsOf(items: number[]) {
    const boxes = items.flatMap((item) => this.models.flatMap((model) => model.bounds.get(item) ?? []));
    return boxes.reduce((all, box) => all.union(box), new Box3());
  }

  flyTo(items: number[]) {
    const bounds = this.boundsOf(items);
    if (!bounds.isEmpty()) this.stage.flyTo(bounds);
  }

  private addPoints(shapes: Shape[]) {
    const { positions, labels, distances } = this.preview;
    this.cloud.setAttribute("position", new BufferAttribute(positions, 3));
    this.cloud.setAttribute("normal", new BufferAttribute(normalsOf(this.preview, shapes), 3, true));
    this.cloud.setAttribute("item", new BufferAttribute(labels, 1));
    this.cloud.setAttribute("gap", new BufferAttribute(distances, 1));
    this.layers.points.add(new Points(this.cloud, pointMaterial(this.uniforms)));
  }

  private addModel(layer: Group, finishes: Finishes, { shapes, place }: Design) {
    const model = new Model(shapes, place);
    for (const part of ["curved", "boxes", "sheets", "edges"] as const) {
      if (model[part].indices.length === 0) continue;
      const Kind = part === "edges" ? LineSegments : Mesh;
      const geometry = model[part].geometry();
      layer.add(Object.assign(new Kind(geometry, shapeMaterial(this.uniforms, finishes[part])), { name: part }));
      if (part !== "edges" && part !== "curved") continue;
      const xray = shapeMaterial(this.uniforms, {
        opacity: part === "edges" ? [0.9, 0.9] : [0.12, 0.9],
        lit: false,
        xray: true,
      });
      layer.add(Object.assign(new Kind(geometry, xray), { name: "xray", renderOrder: 1 }));
    }
    this.models.push(model);
    return model;
  }

  private prepare(detail: number) {
    const eye = this.stage.camera.position;
    const drawn = Math.ceil(detail * this.preview.count);
    this.cloud.setDrawRange(0, drawn);
    const spacing = this.radius * Math.sqrt(COVERED_AREA / Math.max(drawn, 1));
    const [least, most] = POINT_PIXELS.map((pixels) => pixels * Math.min(devicePixelRatio, 2));
    this.uniforms.pointSize.value.set(spacing * this.stage.focalLength, least, most);
    this.uniforms.walls.value.forEach((cut, i) => {
      const wall = this.walls[i];
      if (this.cutsWalls && wall?.distanceToPoint(eye) > 0) cut.fromArray([...wall.normal, wall.constant]);
      else cut.setScalar(0);
    });
    for (const tag of this.tags) {
      const pixel = this.stage.project(tag.place(eye));
      tag.element.hidden = !pixel;
      if (pixel) tag.element.style.translate = `${Math.round(pixel.x)}px ${Math.round(pixel.y)}px`;
    }
  }

  private listenForClicks() {
    const { canvas } = this.stage;
    let pressed = [0, 0];
    canvas.addEventListener("pointerdown", ({ offsetX, offsetY }) => {
      pressed = [offsetX, offsetY];
    });
    canvas.addEventListener("click", ({ offsetX, offsetY }) => {
      if (Math.hypot(offsetX - pressed[0], offsetY - pressed[1]) < CLICK_PIXELS)
        this.onPick?.(this.itemAt(offsetX, offsetY));
    });
  }

  /** A click goes through sheets, as sight does, and finds a plane by its points or its outline. */
  private itemAt(x: number, y: number) {
    this.setPicking(true);
    const code = this.stage.colourAt(x, y);
    this.setPicking(false);
    return code ? code - 1 : undefined;
  }

  private setPicking(picking: boolean) {
    this.uniforms.picking.value = picking;
    this.sectionFrame.children[0].visible = !picking;
    for (const part of [...this.layers.shapes.children, ...this.layers.design.children]) {
      const material = (part as Mesh).material as ShaderMaterial;
      part.visible = !picking || (part.name !== "sheets" && part.name !== "xray");
      material.depthWrite = picking || !material.transparent;
    }
  }
}
