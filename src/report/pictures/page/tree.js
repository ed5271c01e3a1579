import { element, fill, plural } from "./dom.js";
import { identitiesOf, outline } from "./edits.js";

/** Scrolls the page, if need be, to put a row below the bar of steps. Stacked panes can be off the screen. */
function bringIntoViewport(row) {
  const bar = document.querySelector("nav").offsetHeight;
  const { top, bottom } = row.getBoundingClientRect();
  if (top < bar || bottom > innerHeight) scrollBy(0, top - bar - Math.max(0, innerHeight - bar - (bottom - top)) / 3);
}

/** One drawn plan. `folded` holds the identities of the folded lines, and outlives the drawing. */
export class Tree {
  constructor(container, { labels, lines, changed, change, remarks, folded }) {
    Object.assign(this, { container, labels, lines, changed, change, remarks, folded }, outline(lines, labels));
    this.identities = identitiesOf(lines);
    this.rows = lines.map((_, i) => this.#rowAt(i));
    const deepest = this.depths.reduce((a, b) => Math.max(a, b), 1);
    const hadFocus = container.contains(document.activeElement);
    container.style.setProperty("--indent", `min(14px, ${45 / deepest}cqw)`);
    this.#applyFolds();
    fill(container, this.rows);
    if (hadFocus) container.focus({ preventScroll: true });
  }

  #isFolded(i) {
    return this.folded.has(this.identities[i]);
  }

  #rowAt(i) {
    const [op, detail, layout, tone, inputs, whole] = this.labels[this.lines[i]];
    const { cause, fallback, figures } = this.remarks[i] ?? {};
    const handle = element(inputs > 0 ? "button" : "span", "handle");
    if (inputs > 0) {
      handle.ariaLabel = `Inputs of ${op}`;
      handle.addEventListener("click", () => this.#toggle(i));
    }
    const name = Object.assign(element("b", "op", op), { title: `gives ${layout}` });
    const args = element("span", "arguments", detail);
    const body = element("div", "body", element("div", "text", name, " ", args));
    if (whole) body.append(this.#opener(args, detail, whole));
    if (figures) body.append(element("div", "figures", figures));
    if (cause) body.append(element("div", "cause", cause));
    if (fallback) body.append(element("div", "reason", fallback));
    const row = element("div", `row ${tone} ${this.changed.has(i) ? this.change : ""}`, handle, body);
    row.tabIndex = -1;
    row.style.setProperty("--depth", this.depths[i]);
    // The browser's own search looks into rows that are hidden "until-found", and says so before it shows one.
    row.addEventListener("beforematch", () => this.#unfoldTo(i));
    return row;
  }

  #opener(args, clipped, whole) {
    const button = Object.assign(element("button", "opener", "show all"), { ariaExpanded: "false" });
    button.addEventListener("click", () => {
      const opens = button.ariaExpanded === "false";
      args.textContent = opens ? whole : clipped;
      Object.assign(button, { ariaExpanded: String(opens), textContent: opens ? "show less" : "show all" });
    });
    return button;
  }

  #foldSummary(i) {
    const hidden = Array.from({ length: this.ends[i] - i - 1 }, (_, j) => i + 1 + j);
    const tallies = [
      [hidden.length, "operator"],
      [hidden.filter((j) => this.labels[this.lines[j]][3] === "transition").length, "transition"],
      [hidden.filter((j) => this.remarks[j]?.fallback !== undefined).length, "fallback"],
      [hidden.filter((j) => this.changed.has(j)).length, "change"],
    ];
    const told = tallies.filter(([count]) => count > 0).map(([count, noun]) => plural(count, noun));
    return `hides ${told.join(", ")}`;
  }

  #applyFolds() {
    let hiddenUntil = 0;
    for (const [i, row] of this.rows.entries()) {
      const isFolded = this.#isFolded(i);
      row.hidden = i < hiddenUntil && "until-found";
      row.querySelector(".fold")?.remove();
      if (this.ends[i] > i + 1) row.firstChild.ariaExpanded = String(!isFolded);
      if (!isFolded || i < hiddenUntil) continue;
      row.lastChild.append(element("div", "fold", this.#foldSummary(i)));
      hiddenUntil = this.ends[i];
    }
  }

  #toggle(i) {
    if (!this.folded.delete(this.identities[i])) this.folded.add(this.identities[i]);
    this.#applyFolds();
  }

  #unfoldTo(i) {
    for (let above = 0; above < i; above++) if (this.ends[above] > i) this.folded.delete(this.identities[above]);
    this.#applyFolds();
  }

  /** Rows that are out of sight have only an estimated height, so it scrolls again each frame until the row has come to rest. */
  #scrollTo(i, movesPage = false) {
    const row = this.rows[i];
    cancelAnimationFrame(this.nextScroll);
    const scroll = (frames, framesAtRest, lastTop) => {
      if (!row.isConnected || (movesPage && !row.classList.contains("target"))) return;
      const { top } = row.getBoundingClientRect();
      this.container.scrollTop += top - this.container.getBoundingClientRect().top - this.container.clientHeight / 3;
      if (movesPage) bringIntoViewport(row);
      const atRest = Math.abs(top - lastTop) < 2 ? framesAtRest + 1 : 0;
      const now = row.getBoundingClientRect().top;
      if (atRest < 3 && frames < 30) this.nextScroll = requestAnimationFrame(() => scroll(frames + 1, atRest, now));
    };
    scroll(0, 0, Infinity);
  }

  /** Scrolls to the first change, or to the fold that hides it. */
  showChange() {
    let [i] = this.changed;
    if (i === undefined) return;
    while (this.rows[i].hidden) i--;
    this.#scrollTo(i);
  }

  /** Opens the folds above a line, scrolls to it and marks it. */
  reveal(i) {
    this.#unfoldTo(i);
    for (const marked of document.querySelectorAll(".target")) marked.classList.remove("target");
    this.rows[i].classList.add("target");
    this.#scrollTo(i, true);
    return this.rows[i];
  }

  /** The lines that hold the text, in their names, their whole arguments or their remarks. */
  matching(text) {
    return [...this.lines.keys()].filter((i) => {
      const [op, detail, , , , whole] = this.labels[this.lines[i]];
      const { cause, fallback, figures } = this.remarks[i] ?? {};
      return [`${op} ${whole ?? detail}`, cause, fallback, figures].join("\n").toLowerCase().includes(text);
    });
  }
}
