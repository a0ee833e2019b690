// The first page: send files, or try a sample.
import { jobTypeValues } from "openapi";
import { createJob, type NewJob } from "../api/submit";
import type { JobType } from "../api/types";
import { SAMPLES, type Sample } from "../samples/samples";
import { attempt, button, fill, h, ProgressBar, select } from "../ui/dom";
import { fileSize, METRES, words } from "../ui/format";

const PURPOSES: Partial<Record<JobType, string>> = {
  reconstruct: "An as-built model, checked against any design",
  segment: "Planes, cylinders, spheres, cones and tori",
  cuboids: "Every box in a scene",
  cuboid: "The size and pose of one box",
};
/** Those with a purpose come first, in its order. */
const TYPES = [...new Set([...Object.keys(PURPOSES), ...jobTypeValues])];

class DropZone {
  readonly element: HTMLElement;
  private readonly input: HTMLInputElement;
  private readonly chosen = h("span", "chosen");

  constructor(name: string, title: string, formats: string, multiple: boolean, onChange: () => void) {
    this.input = h("input", { type: "file", name, multiple, ariaLabel: title, title: "" });
    // The input lies invisibly over the whole zone, so the browser itself takes both clicks and drops.
    this.element = h("div", "drop", this.input, h("strong", {}, title), this.chosen, h("small", {}, formats));
    this.input.ondragenter = () => this.element.classList.add("over");
    this.input.ondragleave = () => this.element.classList.remove("over");
    this.input.onchange = () => {
      this.describe();
      onChange();
    };
    this.describe();
  }

  get files() {
    return [...(this.input.files ?? [])];
  }

  private clear() {
    this.input.value = "";
    this.describe();
  }

  private describe() {
    const { files } = this;
    const size = fileSize(files.reduce((sum, file) => sum + file.size, 0));
    this.element.className = files.length ? "drop filled" : "drop";
    if (files.length === 0) fill(this.chosen, "Drop here, or click to choose");
    else
      fill(
        this.chosen,
        `${files.length > 1 ? `${files.length} files` : files[0].name} · ${size} `,
        button("Remove", () => this.clear(), "link"),
      );
  }
}

function sampleRequest(type: string, sample: Sample): NewJob {
  const { cloud, prior, options = {} } = sample.make();
  return {
    type,
    name: `${sample.name} (sample)`,
    clouds: [cloud],
    prior,
    units: "m",
    options: JSON.stringify(options),
  };
}

function jobForm(submit: (request: () => NewJob) => void) {
  const radios = TYPES.map((value, i) => h("input", { type: "radio", name: "type", value, checked: i === 0 }));
  const type = () => radios.find((radio) => radio.checked)?.value ?? "";
  const name = h("input", { placeholder: "The scan's file name" });
  const units = select("Units", {
    "": "From the file",
    ...Object.fromEntries(Object.keys(METRES).map((unit) => [unit, unit])),
  });
  const options = h("input", { placeholder: 'None needed, or such as {"align": true}', spellcheck: false });
  const scan = new DropZone("cloud", "Scan", "E57, LAS, LAZ, PLY, PCD, PTX, NPY or text", true, () => {});
  const design = new DropZone("prior", "Design (optional)", "STEP, IFC, PCF, STL, OBJ, GLB or JSON", false, () => {
    radios[0].checked = true; // only a reconstruction takes one
  });
  const request = () => {
    if (scan.files.length === 0) throw Object.assign(new Error("Drop or choose a scan first."), { name: "No scan" });
    const given = {
      type: type(),
      name: name.value || scan.files[0].name,
      units: units.value,
      options: options.value.trim(),
    };
    return { ...given, clouds: scan.files, prior: design.files[0] };
  };
  const choice = (radio: HTMLInputElement) =>
    h("label", "choice", radio, h("strong", {}, words(radio.value)), h("small", {}, PURPOSES[radio.value as JobType]));
  const form = h(
    "form",
    "card",
    h("div", "pair", scan.element, design.element),
    h("div", { className: "four", role: "radiogroup", ariaLabel: "Type of job" }, ...radios.map(choice)),
    h(
      "div",
      "fields",
      h("label", "field", "Name", name),
      h("label", "field", "Units", units),
      h("label", "field", "Options", options),
      h("button", "primary", "Start job"),
    ),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    submit(request);
  };
  return form;
}

export function showNewJob(page: HTMLElement, leaving: AbortSignal) {
  const status = h("div", "status");
  const controls = h("fieldset");
  const submit = async (request: () => NewJob) => {
    const [progress, upload] = [new ProgressBar(), new AbortController()];
    progress.show("Preparing");
    fill(
      status,
      h(
        "div",
        "card busy",
        progress.element,
        button("Cancel", () => upload.abort()),
      ),
    );
    controls.disabled = true;
    await attempt(status, async () => {
      // An upload goes on if the user looks at another job meanwhile.
      const job = await createJob(request(), progress.show.bind(progress), upload.signal);
      if (leaving.aborted) dispatchEvent(new Event("jobschange"));
      else location.hash = `#/jobs/${job.id}`;
    });
    if (upload.signal.aborted) fill(status);
    controls.disabled = false;
  };
  const samples = Object.entries(SAMPLES).map(([type, sample]) => {
    const card = button(
      h("span", "badge", words(type)),
      () => submit(() => sampleRequest(type, sample)),
      "card sample",
    );
    card.append(h("strong", {}, sample.name), h("small", {}, sample.truth));
    return card;
  });
  fill(controls, jobForm(submit), h("h2", {}, "Or try a sample"), h("div", "four", ...samples));
  const lead = h(
    "p",
    "lead",
    "Send a point cloud and get back measured geometry. Add the design to see what was built differently.",
  );
  fill(page, h("div", "sheet", h("h1", {}, "New job"), lead, controls, status));
}
