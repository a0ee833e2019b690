// The side panel: a table for each listing, its filters, and the details of the selected row.
import { button, fill, h, swatch, toggle } from "../ui/dom";
import { fixed, type Lengths, words } from "../ui/format";
import { Table } from "../ui/table";
import { describe } from "./details";
import { type Listing, mentions, type Row } from "./rows";

export class Panel {
  readonly element = h("aside", "panel");
  selected?: Row;
  /** The rows that pass the filters; undefined while there is none. */
  matching?: Row[];
  onChange?: () => void;
  /** The user chose a row in the table. */
  onChoose?: (row: Row) => void;
  private readonly details = h("section", { className: "details", ariaLabel: "Selection" });
  private readonly search = h("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter" });
  private readonly groups = new Set<string>();
  private listing!: Listing;
  private table!: Table<Row>;

  constructor(
    private readonly listings: Listing[],
    private readonly lengths: Lengths,
  ) {
    this.search.oninput = () => this.filter();
    this.open(listings[0]);
  }

  /** Selects the row that holds an item of the view, in whichever listing has one, and whatever the filters. */
  selectItem(item: number | undefined) {
    const holds = (row: Row) => item !== undefined && row.items.includes(item);
    const listing = [this.listing, ...this.listings].find(({ rows }) => rows.some(holds));
    if (listing && (listing !== this.listing || this.matching?.some(holds) === false)) this.open(listing);
    this.select(this.listing.rows.find(holds));
  }

  private select(row: Row | undefined) {
    this.selected = row;
    fill(
      this.details,
      ...(row ? describe(row, this.lengths) : [h("p", "muted", "Select a row, or click a shape in the view.")]),
    );
    this.table.select(row);
    this.onChange?.();
  }

  private open(listing: Listing) {
    this.listing = listing;
    this.table = new Table(listing.columns, (row) => {
      this.select(row === this.selected ? undefined : row);
      if (this.selected) this.onChoose?.(row);
    });
    this.search.value = "";
    this.groups.clear();
    const chips = Object.entries(listing.groups).flatMap(([group, colour]) => this.chip(group, colour) ?? []);
    fill(
      this.element,
      h("div", "tabs", ...this.listings.map((one) => this.tab(one)), this.search),
      h("div", "chips", ...chips),
      this.table.element,
      this.details,
    );
    this.filter();
  }

  private tab(listing: Listing) {
    const tab = button(listing.title, () => this.open(listing));
    tab.append(h("small", {}, fixed(listing.rows.length)));
    tab.ariaPressed = String(listing === this.listing);
    return tab;
  }

  private chip(group: string, colour: string) {
    const count = this.listing.rows.filter((row) => row.group === group).length;
    const chip = toggle(words(group), false, (pressed) => {
      this.groups[pressed ? "add" : "delete"](group);
      this.filter();
    });
    chip.prepend(swatch(colour));
    chip.append(h("small", {}, fixed(count)));
    return count ? chip : undefined;
  }

  private filter() {
    const text = this.search.value.trim().toLowerCase();
    const passes = (row: Row) =>
      (this.groups.size === 0 || this.groups.has(row.group)) && (!text || mentions(row, text));
    this.matching = text || this.groups.size ? this.listing.rows.filter(passes) : undefined;
    this.table.show(this.matching ?? this.listing.rows);
    this.select(undefined);
  }
}
