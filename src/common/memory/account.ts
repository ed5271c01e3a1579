/** Blocks of the shared memory, counted against the budget of the process. */
import { RowlessError } from "../errors.ts";
import { engineOption } from "../option-names.ts";
import { grouped } from "../source.ts";
import { allocatePages, bytesHeldOutside, bytesInUse, freePages, pagesFor } from "./pages.ts";
import { PAGE_BYTES } from "./webassembly.ts";

/** Who holds some memory, and what for. It is plain data, so any thread can allocate in its name. */
export interface Account {
  readonly id: number;
  /** The bytes that the whole process may hold. */
  readonly limit: number;
  /** What a refusal blames, such as `Sort`. */
  readonly holder: string;
}

/** Whole pages, whose contents start out arbitrary. Any thread may free it. */
export interface Block {
  readonly address: number;
  readonly bytes: number;
  readonly account: number;
}

const hint = (): string =>
  `run it with ${engineOption("duckdb")}, which spills to disk, or on Spark; filter or limit its input, or raise ROWLESS_MEMORY_MB`;

export const overBudget = ({ holder, limit }: Omit<Account, "id">): RowlessError =>
  new RowlessError("limit", `${holder} outgrew the memory budget of ${grouped(Math.round(limit / 2 ** 20))} MB`, {
    hint: hint(),
  });

/** It goes by the message, since the error may have come from another thread. */
export const isOverBudget = (error: unknown): boolean =>
  error instanceof RowlessError && error.code === "limit" && / outgrew the (?:memory budget|4 GB)/.test(error.message);

/** What is left of a budget, beside all that the process's statements and results hold. It may be negative. */
export const roomIn = (limit: number): number => limit - bytesInUse() - bytesHeldOutside();

export function allocateBlock(wanted: number, account: Account): Block {
  const bytes = pagesFor(wanted) * PAGE_BYTES;
  if (bytes > roomIn(account.limit)) throw overBudget(account);
  const address = allocatePages(bytes, account.id);
  if (address !== undefined) return { address, bytes, account: account.id };
  throw new RowlessError("limit", `${account.holder} outgrew the 4 GB of WebAssembly memory`, { hint: hint() });
}

export function freeBlocks(blocks: readonly Block[]): void {
  for (const { address, bytes, account } of blocks) freePages(address, bytes, account);
}
