/**
 * The build rows whose text occurs in a probe row's text, by the automaton of Aho and Corasick. Its states are the
 * prefixes of the build side's texts, and state 0 is the empty one. A text that is long, or for whose states there is no
 * room, counts as its first bytes.
 */
import { isValid } from "../../columnar/validity.ts";
import type { Batch, BytesVector } from "../../columnar/vector.ts";
import type { Region } from "../../common/memory/region.ts";
import { shareClass } from "../../common/threads/sharing.ts";
import { type BuildContext, inSteps } from "./building.ts";
import { countingSort, type EqualityIndex } from "./equality-index.ts";
import { dropNulls } from "./key-set.ts";
import { type Listing, type ListingIndex, listingMatcher, type Matcher, type Need } from "./matches.ts";

/** The words of a state. Its `SUFFIX` is the longest state that it ends with, and its `MATCH` the longest that is a whole text. */
const [PARENT, BYTE, SUFFIX, MATCH, STATE_WORDS] = [0, 1, 2, 3, 4];

const [MAX_TEXT_BYTES, MAX_STATES] = [128, 2 ** 24];

/** A state takes about 50 bytes, so an index takes at most a fifth of the memory budget. */
const BUDGET_BYTES_PER_STATE = 256;

/** The slot of a hash table that has the state after a byte, or is to have it. An empty one holds 0. */
function slotOf(states: Int32Array, table: Int32Array, state: number, byte: number): number {
  let slot = Math.imul(Math.imul(state, 257) + byte, 0x9e3779b1) >>> (Math.clz32(table.length) + 1);
  for (let at = STATE_WORDS * table[slot]; at !== 0; at = STATE_WORDS * table[slot]) {
    if (states[at + PARENT] === state && states[at + BYTE] === byte) break;
    slot = (slot + 1) & (table.length - 1);
  }
  return slot;
}

/** The longest state that a text ends with, given that for the text without its last byte. */
function stateAfter(states: Int32Array, table: Int32Array, from: number, byte: number): number {
  for (let state = from; ; state = states[STATE_WORDS * state + SUFFIX]) {
    const next = table[slotOf(states, table, state, byte)];
    if (next !== 0 || state === 0) return next;
  }
}

function mostStatesFor({ offsets, length }: BytesVector, { account }: Region): number {
  let states = 1;
  for (let row = 0; row < length; row++) states += Math.min(MAX_TEXT_BYTES, offsets[row + 1] - offsets[row]);
  return Math.min(states, MAX_STATES, Math.ceil(account.limit / BUDGET_BYTES_PER_STATE));
}

export function countStartingWild({ offsets, data, length }: BytesVector): number {
  const wildcards = Array.from("%_", (each) => each.charCodeAt(0));
  let count = 0;
  for (let row = 0; row < length; row++)
    if (offsets[row + 1] > offsets[row] && wildcards.includes(data[offsets[row]])) count++;
  return count;
}

/** A probe row's keys are its equal keys, and then its text. */
export class InfixIndex implements ListingIndex {
  constructor(
    /** Some key of it has several rows. A row's place is its position in the lists of this index. */
    readonly groups: EqualityIndex,
    readonly states: Int32Array,
    readonly table: Int32Array,
    /** The places of the rows whose text is state `i` are those from `starts[i]` to `starts[i + 1]`, and ascend. */
    readonly starts: Uint32Array,
    readonly places: Uint32Array,
  ) {}

  /** It adds the states of each length in turn, so that those of a state's suffixes are there before it. */
  static async of(groups: EqualityIndex, texts: BytesVector, context: BuildContext): Promise<InfixIndex> {
    const { region, owner } = context;
    const { offsets, data, validity } = texts;
    const rows = groups.lists.rows as Uint32Array;
    const capacity = mostStatesFor(texts, region);
    const states = region.array(Int32Array, STATE_WORDS * capacity).fill(0, 0, STATE_WORDS);
    const table = region.array(Int32Array, 2 ** (33 - Math.clz32(capacity - 1))).fill(0);
    const [reached, open] = [region.array(Int32Array, rows.length), region.array(Uint32Array, rows.length)];
    let [count, openCount] = [1, 0];
    for (let place = 0; place < rows.length; place++) {
      const row = rows[place];
      reached[place] = isValid(validity, row) ? 0 : -1;
      if (reached[place] === 0 && offsets[row + 1] > offsets[row]) open[openCount++] = place;
    }
    for (let depth = 0; openCount > 0 && depth < MAX_TEXT_BYTES; depth++) {
      const steps = openCount;
      openCount = 0;
      await owner.pause();
      await inSteps(steps, owner, (from, to) => {
        for (let i = from; i < to; i++) {
          const place = open[i];
          const [parent, at] = [reached[place], offsets[rows[place]] + depth];
          const slot = slotOf(states, table, parent, data[at]);
          if (table[slot] === 0) {
            if (count === capacity) continue;
            const suffix =
              parent === 0 ? 0 : stateAfter(states, table, states[STATE_WORDS * parent + SUFFIX], data[at]);
            states.set([parent, data[at], suffix], STATE_WORDS * count);
            table[slot] = count++;
          }
          reached[place] = table[slot];
          if (at + 1 < offsets[rows[place] + 1]) open[openCount++] = place;
        }
      });
    }
    const { starts, rows: places } = await countingSort(reached, count, context);
    await inSteps(count, owner, (from, to) => {
      for (let state = from, at = STATE_WORDS * from; state < to; state++, at += STATE_WORDS)
        states[at + MATCH] =
          starts[state + 1] > starts[state] ? state : states[STATE_WORDS * states[at + SUFFIX] + MATCH];
    });
    return new InfixIndex(groups, states, table, starts, places);
  }

  matcher(need: Need, region: Region): Matcher {
    return listingMatcher(this, this.places.length, need, region);
  }

  lister(_: Need, region: Region): (keys: Batch) => Listing {
    const { groups, states, table, starts, places } = this;
    const rows = groups.lists.rows as Uint32Array;
    const spans = groups.lists.spans as { starts: Uint32Array; ends: Uint32Array };
    /** For each state, the number of the last search that listed its rows. */
    const listedBy = region.array(Float64Array, starts.length).fill(0);
    let search = 0;
    const listRows = (state: number, id: number, out: Uint32Array, first: number): number => {
      let [at, next] = [starts[state], first];
      for (let end = starts[state + 1]; at < end; ) {
        const middle = (at + end) >>> 1;
        if (places[middle] < spans.starts[id]) at = middle + 1;
        else end = middle;
      }
      for (; at < starts[state + 1] && places[at] < spans.ends[id]; at++) out[next++] = rows[places[at]];
      return next;
    };
    return ({ length, columns }) => {
      const texts = columns.at(-1) as BytesVector;
      const { offsets, data } = texts;
      const ids = groups.keys.find({ length, columns: columns.slice(0, -1) });
      dropNulls(ids, texts);
      const list: Listing["list"] = (row, out, first, most) => {
        let next = listRows(0, ids[row], out, first);
        search++;
        for (let at = offsets[row], state = 0; at < offsets[row + 1] && next - first < most; at++) {
          state = stateAfter(states, table, state, data[at]);
          for (let match = states[STATE_WORDS * state + MATCH]; match !== 0 && listedBy[match] !== search; ) {
            listedBy[match] = search;
            next = listRows(match, ids[row], out, next);
            match = states[STATE_WORDS * states[STATE_WORDS * match + SUFFIX] + MATCH];
          }
        }
        return next;
      };
      return { ids, list, bytesBefore: offsets };
    };
  }
}

shareClass("infix index", InfixIndex);
