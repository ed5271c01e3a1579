import { totalmem } from "node:os";
import { describe, RowlessError } from "../common/errors.ts";
import { MB } from "../common/limits.ts";
import { type Account, overBudget, roomIn } from "../common/memory/account.ts";
import { countOutside, freeAccount, newAccountId } from "../common/memory/pages.ts";
import { Region } from "../common/memory/region.ts";
import { grouped } from "../common/source.ts";
import { type Owner, stopCallsOf } from "../common/threads/pool.ts";
import { HEAP_BYTES, HEAP_HINT } from "../functions/heap.ts";

/** Half of the machine or the container, since tables in memory and uncollected garbage are outside the budget. */
const DEFAULT_BUDGET = Math.min(totalmem(), process.constrainedMemory() || Infinity) / 2;

export function budgetInBytes(): number {
  const typed = process.env.ROWLESS_MEMORY_MB;
  if (!typed) return DEFAULT_BUDGET;
  if (Number(typed) > 0) return Number(typed) * MB;
  throw new RowlessError("usage", `ROWLESS_MEMORY_MB must be a number of megabytes, not ${describe(typed)}`);
}

/** Whatever the budget, the objects that a statement holds leave half of the heap for the rows that pass through. */
export function checkHeapHeld(holder: string, bytes: number): void {
  if (bytes <= HEAP_BYTES / 2) return;
  const heap = grouped(Math.round(HEAP_BYTES / MB));
  throw new RowlessError("limit", `${holder} outgrew half of the heap of ${heap} MB`, { hint: HEAP_HINT });
}

export type SharedBudget = Pick<Account, "id" | "limit">;

interface Holdings {
  account: number | undefined;
  /** The accounts that `openAccount` gave, until they are closed. */
  readonly opened: Set<number>;
  /** The bytes of ordinary memory. */
  outside: number;
  /** Whose calls on other threads may be using the account's pages. */
  owner?: Owner;
}

function giveBack(holdings: Holdings): void {
  if (holdings.account !== undefined) freeAccount(holdings.account);
  for (const id of holdings.opened) freeAccount(id);
  holdings.opened.clear();
  countOutside(holdings.outside, 0);
  Object.assign(holdings, { account: undefined, outside: 0 });
}

/** A stream that is dropped before its end never releases what it holds. */
const ABANDONED = new FinalizationRegistry(async (holdings: Holdings) => {
  if (holdings.owner && holdings.account !== undefined) await stopCallsOf(holdings.owner);
  giveBack(holdings);
});

/** One statement's part of the budget that the whole process shares, as one thread sees it. */
export class MemoryBudget {
  readonly limit: number;
  /** On a worker, the account that the main thread opened and will free. */
  readonly #borrowedAccount: number | undefined;
  readonly #holdings: Holdings = { account: undefined, opened: new Set(), outside: 0 };
  readonly #held = new Map<object, { readonly bytes: number; readonly heapBytes: number }>();
  #heapTotal = 0;
  #isWatched = false;

  constructor(limit: number, account?: number) {
    this.limit = limit;
    this.#borrowedAccount = account;
  }

  get shared(): SharedBudget {
    return { id: this.#accountId(), limit: this.limit };
  }

  /** An account for blocks and regions that an operator frees itself. The statement's end frees any that are left. */
  account(holder: string): Account {
    return { id: this.#accountId(), limit: this.limit, holder };
  }

  /** An account of its own for an operator that may stop before it has seen all that other threads allocated for it. */
  openAccount(holder: string): Account {
    const account = { ...this.account(holder), id: newAccountId() };
    this.#holdings.opened.add(account.id);
    return account;
  }

  /** Frees all that an opened account holds. No thread may be using it. */
  closeAccount({ id }: Account): void {
    if (this.#holdings.opened.delete(id)) freeAccount(id);
  }

  region(holder: string): Region {
    return new Region(this.account(holder));
  }

  /** A region that the budget never refuses, for the values of one frame, which are bounded in other ways. */
  scratch(): Region {
    return new Region({ id: this.#accountId(), limit: Number.POSITIVE_INFINITY, holder: "a batch" });
  }

  /** If the budget is abandoned, its pages are freed only once that owner's calls on other threads have stopped. */
  shareWith(owner: Owner): void {
    this.#holdings.owner = owner;
  }

  /** Gives back all that is still held. The budget can be used again afterwards. */
  release(): void {
    giveBack(this.#holdings);
    if (this.#isWatched) ABANDONED.unregister(this.#holdings);
    this.#isWatched = false;
    this.#held.clear();
    this.#heapTotal = 0;
  }

  get available(): number {
    return roomIn(this.limit);
  }

  /** Records that an operator now holds this much ordinary memory, and this much of the heap. It says 0 when it is done. */
  hold(holder: { readonly kind: string }, bytes: number, heapBytes = 0): void {
    const before = this.#held.get(holder);
    this.#count(bytes - (before?.bytes ?? 0));
    this.#heapTotal += heapBytes - (before?.heapBytes ?? 0);
    this.#held.set(holder, { bytes, heapBytes });
    if (bytes === 0) return;
    if (this.available < 0) throw overBudget({ holder: holder.kind, limit: this.limit });
    checkHeapHeld(holder.kind, this.#heapTotal);
  }

  /** Throws unless an expression's values of this many bytes fit beside all that is held. */
  checkValues(bytes: number): void {
    if (bytes > this.available) throw overBudget({ holder: "an expression's values", limit: this.limit });
  }

  /** Records a constant, which is held until the statement ends. */
  holdConstant(bytes: number): void {
    this.checkValues(bytes);
    this.#count(bytes);
  }

  #accountId(): number {
    if (this.#borrowedAccount !== undefined) return this.#borrowedAccount;
    this.#watch();
    this.#holdings.account ??= newAccountId();
    return this.#holdings.account;
  }

  /** Watches the budget only while it holds something, since what a registry watches outlives minor collections. */
  #watch(): void {
    if (!this.#isWatched) ABANDONED.register(this, this.#holdings, this.#holdings);
    this.#isWatched = true;
  }

  #count(change: number): void {
    if (change > 0) this.#watch();
    countOutside(this.#holdings.outside, this.#holdings.outside + change);
    this.#holdings.outside += change;
  }
}
