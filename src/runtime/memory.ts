import { totalmem } from "node:os";
import { describe, RowlessError } from "../common/errors.ts";
import { type Account, overBudget } from "../common/memory/account.ts";
import { freeAccount, newAccountId } from "../common/memory/pages.ts";
import { Region } from "../common/memory/region.ts";
import { grouped } from "../common/source.ts";
import { HEAP_BYTES, HEAP_HINT } from "../functions/heap.ts";
import type { Plan } from "../plan/operators.ts";

const MB = 1024 * 1024;

/** Half, since tables in memory and garbage not yet collected are outside the budget. A container's limit counts. */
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

/** A stream that is dropped before its end never releases its budget. */
const ABANDONED = new FinalizationRegistry(freeAccount);

/** What the operators that hold their input (sorts, joins, aggregations) and the values of expressions share. */
export class MemoryBudget {
  readonly #limit: number;
  readonly #held = new Map<Plan, { readonly bytes: number; readonly heapBytes: number }>();
  #total = 0;
  #heapTotal = 0;

  #account: number | undefined;

  /** A worker gives the account of the statement that it works for. */
  constructor(limit: number, account?: number) {
    this.#limit = limit;
    this.#account = account;
  }

  get shared(): SharedBudget {
    if (this.#account === undefined) {
      this.#account = newAccountId();
      ABANDONED.register(this, this.#account, this);
    }
    return { id: this.#account, limit: this.#limit };
  }

  /** For blocks and regions that an operator frees itself. Any that it does not are freed when the statement ends. */
  account(holder: string): Account {
    return { ...this.shared, holder };
  }

  region(holder: string): Region {
    return new Region(this.account(holder));
  }

  /** For the values of one frame, which are bounded in other ways. */
  scratch(): Region {
    return new Region({ ...this.account("a batch"), limit: Number.POSITIVE_INFINITY });
  }

  /** Frees all that the statement still holds of the shared memory. */
  release(): void {
    if (this.#account === undefined) return;
    freeAccount(this.#account);
    ABANDONED.unregister(this);
    this.#account = undefined;
  }

  get limit(): number {
    return this.#limit;
  }

  get available(): number {
    return this.#limit - this.#total;
  }

  /** Records that an operator now holds this many bytes in all, and this many on the heap. It says 0 when it is done. */
  hold(node: Plan, bytes: number, heapBytes = 0): void {
    const before = this.#held.get(node);
    this.#total += bytes - (before?.bytes ?? 0);
    this.#heapTotal += heapBytes - (before?.heapBytes ?? 0);
    this.#held.set(node, { bytes, heapBytes });
    if (bytes === 0) return;
    if (this.available < 0) throw this.#refusal(node.kind);
    checkHeapHeld(node.kind, this.#heapTotal);
  }

  /** Throws unless an expression's values of this many bytes fit beside all that is held. */
  checkValues(bytes: number): void {
    if (bytes > this.available) throw this.#refusal("an expression's values");
  }

  /** Records a constant, which is held until the statement ends. */
  holdConstant(bytes: number): void {
    this.checkValues(bytes);
    this.#total += bytes;
  }

  #refusal(holder: string): RowlessError {
    return overBudget({ holder, limit: this.#limit });
  }
}
