/** The type of a column of CSV, and how its cells are spelt. A type is chosen only if it gives every cell's value back. */
import { clip, printable } from "../../../common/source.ts";
import { BOOLEAN, DATE, type DataType, isNumeric, STRING, TIMESTAMP } from "../../../expr/types.ts";
import type { TextOptions } from "../../../plan/text-options.ts";
import { type Cell, type CellKind, classify, DATE_KINDS, isIso, isOnCalendar, NUMBER_KINDS } from "./cell-kinds.ts";
import { type Lesson, marked, templateOf } from "./cell-patterns.ts";
import { NumberRange } from "./number-range.ts";
import { compileDateFormat, type DecimalMark, isoReadings, MISSING, momentTemplate, plainNumber } from "./spellings.ts";

const SHORT_INTEGER = /^(?:0|-?[1-9]\d{0,14})$/;
const PLAIN_NUMBER = /^(?:0|-0(?=\.)|-?[1-9]\d*)(?:\.\d+)?$/;
const STARTS_AS_ISO = /^\d{4}-\d\d-\d\d/;
const LOCAL_TIMESTAMP = { ...TIMESTAMP, zoned: false };
/** After this many cells of text, a column is only counted, to learn whether most of it is numbers or dates. */
const MANY_TEXTS = 100;

export interface Conventions {
  readonly dateFormats?: readonly RegExp[];
  /** Whether a format has a digit of its own. A cell's pattern then does not tell whether it matches. */
  readonly hasDigitsInFormat?: boolean;
  readonly decimalMark?: DecimalMark;
  /** Whether `1.234` may mean 1234, as it often does in files with semicolons. */
  readonly mayGroupByPoint?: boolean;
}

export function conventionsOf({ dateFormat, timestampFormat, decimal }: TextOptions): Conventions {
  const formats = [dateFormat, timestampFormat].flatMap((format) => format ?? []);
  return {
    dateFormats: formats.map(compileDateFormat),
    hasDigitsInFormat: /\d/.test(formats.join()),
    decimalMark: decimal,
  };
}

export type Tallied = CellKind | "local" | "zoned";

interface Tally {
  count: number;
  /** Where the first such cell is, and its text. */
  readonly place: string;
  readonly cell: string;
}

export type Tallies = ReadonlyMap<Tallied, Tally>;

/** What decides how further cells of a column are counted. */
export interface KnownCells {
  readonly kinds: readonly Tallied[];
  readonly isString: boolean;
  readonly isMostlyText: boolean;
}

const NOTHING_KNOWN: KnownCells = { kinds: [], isString: false, isMostlyText: false };

/** All that was observed of some cells, as plain data. */
export interface CellFindings {
  readonly tallies: Tallies;
  readonly ranges: Readonly<Record<DecimalMark, NumberRange>>;
  readonly spelt: number;
}

const isSpelt = ({ kind, comma, time }: Cell): boolean =>
  Boolean(time || comma) || kind === "lookalike" || kind.endsWith("First");

interface InferredType {
  readonly type: DataType;
  readonly doubt?: string;
}

export class CellTypes {
  readonly #conventions: Conventions;
  /** In the order in which the kinds were first met. */
  readonly #tallies = new Map<Tallied, Tally>();
  readonly #ranges = { ".": new NumberRange(), ",": new NumberRange() };
  /** The count of numbers and dates that are not in the plain form that `addPlain` takes. */
  #spelt = 0;

  readonly #before: KnownCells;

  /** With `before`, it counts the cells that follow those, for `merge` to add to them. */
  constructor(conventions: Conventions = {}, before = NOTHING_KNOWN) {
    this.#conventions = conventions;
    this.#before = before;
    for (const kind of before.kinds) this.#tallies.set(kind, { count: 0, place: "", cell: "" });
  }

  get known(): KnownCells {
    return { kinds: [...this.#tallies.keys()], isString: this.isString, isMostlyText: this.isMostlyText };
  }

  get findings(): CellFindings {
    return { tallies: this.#tallies, ranges: this.#ranges, spelt: this.#spelt };
  }

  /** All that `speller` goes by, apart from the conventions. */
  get tallies(): Tallies {
    return this.#tallies;
  }

  /** Takes over what another thread observed of the column. */
  restore(tallies: Tallies): this {
    for (const [kind, tally] of tallies) this.#tallies.set(kind, tally);
    return this;
  }

  /** Whether no further cell can change the type. */
  get isString(): boolean {
    return this.#before.isString || (this.#tallies.get("code")?.count ?? 0) >= MANY_TEXTS;
  }

  /** Whether any cell other than a plain number or day may be counted as text, unread. */
  get isMostlyText(): boolean {
    const texts = this.#tallies.get("text")?.count ?? 0;
    return this.#before.isMostlyText || (texts >= MANY_TEXTS && texts > this.#spelt);
  }

  /** Whether a further integer of 64 bits can tell nothing but its length. */
  get hasLongInteger(): boolean {
    return this.has("integer") && !this.#ranges["."].fitsDouble && !this.#ranges[","].fitsDouble;
  }

  /** Whether a further double with an exponent can tell nothing. */
  get hasExponent(): boolean {
    return this.has("point") && this.#ranges["."].needsDouble;
  }

  /** The order of the day and the month, if the cells show just one. */
  get order(): "dayFirst" | "monthFirst" | undefined {
    if (this.has("dayFirst") === this.has("monthFirst")) return undefined;
    return this.has("dayFirst") ? "dayFirst" : "monthFirst";
  }

  has(kind: Tallied): boolean {
    return this.#tallies.has(kind);
  }

  get hasFormats(): boolean {
    return Boolean(this.#conventions.dateFormats?.length);
  }

  /** Whether a format could make a date of any further cell. */
  get isFormatted(): boolean {
    return this.hasFormats && !this.isMostlyText;
  }

  /** `place` gives the cell's line and file. It returns what the cell is, unless that took no classifying. */
  add(cell: string, place: () => string = () => "a line"): Cell | undefined {
    if (cell === "" || this.isString) return undefined;
    if (cell.length <= 15 && !this.isFormatted && PLAIN_NUMBER.test(cell)) {
      const point = cell.indexOf(".");
      const scale = point === -1 ? 0 : cell.length - point - 1;
      this.#tally(scale === 0 ? "integer" : scale === 3 ? classify(cell).kind : "point", cell, place);
      this.addPlain(point === -1 ? cell.length : point, scale);
      return undefined;
    }
    if (this.isMostlyText && !STARTS_AS_ISO.test(cell)) {
      this.addMore("text", 1);
      return undefined;
    }
    const read = classify(cell, this.isFormatted ? this.#conventions.dateFormats : []);
    const { kind, point, comma, time } = read;
    this.#tally(kind, cell, place);
    if (time) this.#tally(time, cell, place);
    if (isSpelt(read)) this.#spelt++;
    if (point) this.#ranges["."].add(point);
    if (comma) this.#ranges[","].add(comma);
    if (kind === "notFinite") for (const range of Object.values(this.#ranges)) range.addNotFinite();
    return read;
  }

  /** How the kernels can pass the cells of one pattern with this one, for which `add` gave `read`. */
  lessonFrom(cell: string, read: Cell): Lesson {
    const { point, comma } = read;
    const moment = this.#momentTemplate(cell);
    if (moment !== undefined) return moment;
    if (point && this.#ranges["."].dependsOnDigits(point))
      return point === cell.trim() ? templateOf(cell, point) : undefined;
    return comma && this.#ranges[","].dependsOnDigits(comma) ? undefined : null;
  }

  #momentTemplate(cell: string): string | undefined {
    return /\d/.test(cell) || this.hasFormats
      ? momentTemplate(cell.trim(), () => marked(cell).trim(), this.#conventions.dateFormats ?? [])
      : undefined;
  }

  /** Further cells that tell no more than one for which `add` gave `read`. */
  addRepeats(read: Cell, count: number): void {
    if (isSpelt(read)) this.addMoreSpelt(read.kind, count);
    else this.addMore(read.kind, count);
  }

  /** The size of numbers of up to 15 characters, with no comma or exponent. */
  addPlain(wholeDigits: number, scale: number): void {
    this.#ranges["."].addShort(wholeDigits, scale);
    this.#ranges[","].addShort(scale > 0 ? Math.max(wholeDigits, 6) : wholeDigits, 0);
  }

  /** Further cells of a kind that `add` has met. */
  addMore(kind: Tallied, count: number): void {
    const tally = this.#tallies.get(kind);
    if (tally) tally.count += count;
  }

  /** As `addMore`, for cells that are not in the plain form. */
  addMoreSpelt(kind: Tallied, count: number): void {
    this.addMore(kind, count);
    this.#spelt += count;
  }

  /** Merges what was observed of the same column further on, or in a later file. `placeOf` completes its places. */
  merge({ tallies, ranges, spelt }: CellFindings, placeOf = (place: string): string => place): void {
    for (const [kind, { count, place, cell }] of tallies) {
      if (this.has(kind)) this.addMore(kind, count);
      else this.#tallies.set(kind, { count, place: placeOf(place), cell });
    }
    for (const mark of [".", ","] as const) this.#ranges[mark].merge(ranges[mark]);
    this.#spelt += spelt;
  }

  #tally(kind: Tallied, cell: string, place: () => string): void {
    const tally = this.#tallies.get(kind);
    if (tally) tally.count++;
    // A cell is a slice of the text, and would keep all of it alive. A copy through bytes is not.
    else this.#tallies.set(kind, { count: 1, place: place(), cell: Buffer.from(clip(cell)).toString() });
  }

  #count(kinds: readonly Tallied[]): number {
    return kinds.reduce((sum, kind) => sum + (this.#tallies.get(kind)?.count ?? 0), 0);
  }

  #met(kinds: readonly Tallied[]): Tallied[] {
    return [...this.#tallies.keys()].filter((kind) => kinds.includes(kind));
  }

  #doubt(kind: Tallied, why = ""): InferredType {
    const { place, cell } = this.#tallies.get(kind) as Tally;
    return { type: STRING, doubt: printable(`${place} has "${cell}"`) + why };
  }

  /** The column's decimal mark. Undefined unless an option or the cells determine it. */
  get decimalMark(): DecimalMark | undefined {
    if (this.#conventions.decimalMark) return this.#conventions.decimalMark;
    return this.has("point") === this.has("comma") ? undefined : this.has("point") ? "." : ",";
  }

  /** Whether some cells could mean two things, and no other cell says which. */
  get isUnsettled(): boolean {
    if (this.has("eitherFirst")) return !this.has("dayFirst") && !this.has("monthFirst");
    return !this.decimalMark && (this.has("pointOrGroup") || this.has("commaOrGroup"));
  }

  #numberVerdict(): InferredType {
    const mark = this.decimalMark;
    const [first, second] = this.#met(["point", "comma"]);
    const stray = mark ? this.#met([mark === "." ? "comma" : "point"])[0] : first && second;
    if (stray) return this.#doubt(stray, ", whose decimal mark is not the column's");
    const [open] = this.#met(this.#conventions.mayGroupByPoint ? ["commaOrGroup", "pointOrGroup"] : ["commaOrGroup"]);
    if (!mark && open)
      return this.#doubt(open, ", which may have decimals or thousands (the option decimal says which)");
    const { type } = this.#ranges[mark ?? "."];
    if (type) return { type };
    // Integers of over 38 digits are identifiers.
    return mark
      ? this.#doubt(this.#met(NUMBER_KINDS)[0], ", and no type keeps every digit of the column")
      : { type: STRING };
  }

  #dateVerdict(): InferredType {
    const [order, contrary] = this.#met(["dayFirst", "monthFirst"]);
    if (contrary) return this.#doubt(contrary, ", whose day and month are not in the column's order");
    if (!order && this.has("eitherFirst")) {
      const option = this.has("local") || this.has("zoned") ? "timestampFormat" : "dateFormat";
      return this.#doubt(
        "eitherFirst",
        `, which may have its day or its month first (the option ${option} says which)`,
      );
    }
    if (!this.has("zoned")) return { type: this.has("local") ? LOCAL_TIMESTAMP : DATE };
    if (this.#count(["zoned"]) === this.#count(DATE_KINDS)) return { type: TIMESTAMP };
    return this.#doubt("zoned", ", but other cells have no time zone");
  }

  /** The inferred type, with the reason if it is STRING only because the cells are ambiguous. */
  get verdict(): InferredType {
    const [numbers, dates] = [this.#count(NUMBER_KINDS), this.#count(DATE_KINDS)];
    const others = numbers >= dates ? DATE_KINDS : NUMBER_KINDS;
    const [odd] = this.#met([...others, "boolean", "lookalike", "text"]);
    const typed = numbers + dates + this.#count(["lookalike"]);
    if (this.isString) return { type: STRING };
    if (typed === 0) return { type: this.has("boolean") && !this.has("text") && !this.has("code") ? BOOLEAN : STRING };
    if (this.has("code") && numbers >= dates && typed === this.#count(["integer"])) return { type: STRING };
    if (typed < this.#count(["text", "boolean", "code"])) return { type: STRING };
    if (odd || this.has("code")) return this.#doubt(odd ?? "code");
    return numbers > 0 ? this.#numberVerdict() : this.#dateVerdict();
  }

  /** Gives a cell as the text that `CAST` reads as the type, or null. A cell that could mean two things is left as it is. */
  speller(type: DataType): (cell: string) => string | null {
    if (type.kind === "string" || type.kind === "binary") return (cell) => cell || null;
    const respell = isNumeric(type) ? this.#numberSpeller(type) : this.#dateSpeller();
    return (text) => {
      const cell = text.trim();
      return MISSING.test(cell) ? null : (respell(cell) ?? cell);
    };
  }

  /** How the kernels can read the cells of one pattern with this one as the type. */
  lessonFor(cell: string, type: DataType): Lesson {
    if (type.kind !== "date" && type.kind !== "timestamp") return templateOf(cell, this.speller(type)(cell));
    return MISSING.test(cell.trim()) ? null : this.#momentTemplate(cell);
  }

  #numberSpeller(type: DataType): (cell: string) => string | undefined {
    const mark = this.decimalMark;
    if (mark) return (cell) => plainNumber(cell, mark);
    const hasFractions = ["float", "double", "decimal"].includes(type.kind);
    return (cell) => {
      if (SHORT_INTEGER.test(cell)) return cell;
      const { kind, point, comma } = classify(cell);
      return kind === "commaOrGroup" && hasFractions ? undefined : (point ?? comma);
    };
  }

  #dateSpeller(): (cell: string) => string | undefined {
    const formats = this.#conventions.dateFormats ?? [];
    const { order } = this;
    return (cell) => {
      if (formats.length === 0 && isIso(cell)) return cell;
      const readings = isoReadings(cell, formats);
      if (order) return readings[order === "dayFirst" ? 0 : 1];
      return classify(cell, formats).kind === "eitherFirst" ? undefined : readings.find(isOnCalendar);
    };
  }
}
