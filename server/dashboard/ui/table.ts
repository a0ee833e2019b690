// A sortable table that builds only the rows in sight, so that tens of thousands cost no more than a few.
import { button, type Child, fill, h } from "./dom";

const ROW_PIXELS = 32; // as in style.css
const SPARE_ROWS = 8;
const COLLATOR = new Intl.Collator("en", { numeric: true });

export interface Column<Row> {
  title: string;
  width?: string;
  numeric?: boolean;
  /** What it sorts by. Rows with none go last. */
  key(row: Row): string | number | null | undefined;
  cell(row: Row): Child;
}

function spacer(rows: number) {
  const element = h("tr", { ariaHidden: "true" });
  element.style.height = `${rows * ROW_PIXELS}px`;
  return element;
}

function sorted<Row>(rows: Row[], column: Column<Row>, sign: number) {
  const keyed = rows.map((row) => ({ row, key: column.key(row) }));
  keyed.sort(({ key: first }, { key: second }) => {
    if (first == null || second == null) return Number(first == null) - Number(second == null);
    return sign * (typeof first === "number" ? first - Number(second) : COLLATOR.compare(first, String(second)));
  });
  return keyed.map(({ row }) => row);
}

export class Table<Row> {
  readonly element = h("div", { className: "table", tabIndex: 0 });
  private readonly body = h("tbody");
  private readonly heads: HTMLElement[];
  private rows: Row[] = [];
  private order?: { column: number; sign: number };
  private selected?: Row;

  constructor(
    private readonly columns: Column<Row>[],
    private readonly onSelect: (row: Row) => void,
  ) {
    this.heads = columns.map((column, index) => {
      const head = h(
        "th",
        column.numeric ? "numeric" : "",
        button(column.title, () => this.sortBy(index)),
      );
      head.style.width = column.width ?? "";
      return head;
    });
    this.element.append(h("table", {}, h("thead", {}, h("tr", {}, ...this.heads)), this.body));
    this.element.onscroll = () => this.draw();
    this.element.onkeydown = (event) => this.step(event);
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  show(rows: Row[]) {
    this.rows = this.order ? sorted(rows, this.columns[this.order.column], this.order.sign) : rows;
    this.element.scrollTop = 0;
    this.draw();
  }

  /** Marks a row, and brings it into sight. */
  select(row: Row | undefined) {
    this.selected = row;
    const top = row ? this.rows.indexOf(row) * ROW_PIXELS : -1;
    const lowest = top + 2 * ROW_PIXELS - this.element.clientHeight;
    if (top >= 0) this.element.scrollTop = Math.min(Math.max(this.element.scrollTop, lowest), top);
    this.draw();
  }

  private sortBy(column: number) {
    const first = this.columns[column].numeric ? -1 : 1;
    const sign = this.order?.column === column ? -this.order.sign : first;
    this.order = { column, sign };
    for (const head of this.heads) head.ariaSort = null;
    this.heads[column].ariaSort = sign > 0 ? "ascending" : "descending";
    this.show(this.rows);
  }

  private step(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const next = step && this.rows[(this.selected ? this.rows.indexOf(this.selected) : -1) + step];
    if (!next) return;
    event.preventDefault();
    this.onSelect(next);
  }

  private line(row: Row) {
    const cells = this.columns.map((column) => h("td", column.numeric ? "numeric" : "", column.cell(row)));
    return h("tr", { ariaSelected: String(row === this.selected), onclick: () => this.onSelect(row) }, ...cells);
  }

  private draw() {
    const { scrollTop, clientHeight } = this.element;
    const first = Math.max(0, Math.floor(scrollTop / ROW_PIXELS) - SPARE_ROWS);
    const end = Math.min(this.rows.length, Math.ceil((scrollTop + clientHeight) / ROW_PIXELS) + SPARE_ROWS);
    const lines = this.rows.slice(first, end).map((row) => this.line(row));
    fill(this.body, spacer(first), ...lines, spacer(this.rows.length - end));
  }
}
