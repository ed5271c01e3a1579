/**
 * The one WebAssembly memory of the process, which all threads share, and its table of pages. Each page in use names
 * the account that holds it, so all that a statement took can be freed however it ended. No lock is taken, and so a
 * thread that dies blocks no other.
 */
import { THIS_THREAD, type ThreadIdentity } from "../threads/protocol.ts";
import { type Memory, PAGE_BYTES, WebAssembly } from "./webassembly.ts";

/** The last page is left out, so that a kernel that reads past the end of an array stays below 4 GB. */
const MAX_PAGES = 65_535;
/** A page costs nothing until it is touched, so the memory grows in large steps. */
const GROWTH_PAGES = 1024;

/** The memory starts with the table of pages, and then these counters. */
const TABLE_PAGES = 5;
const PAGES_IN_USE = MAX_PAGES;
const CACHED_PAGES = MAX_PAGES + 1;
const OUTSIDE_KILOBYTES = MAX_PAGES + 2;
const LAST_ACCOUNT = MAX_PAGES + 3;
const FIRST_UNUSED_PAGE = MAX_PAGES + 4;

const FREE = 0;

let memory: Memory | undefined;
let table: Int32Array;
/** Each growth gives a new buffer. Views of the earlier ones stay valid. */
let buffer: ArrayBuffer;
const buffers = new WeakSet<ArrayBufferLike>();

/** Called by a thread of the pool before it does anything else. */
export function adoptMemory(shared: Memory): void {
  memory = shared;
  refresh();
  table = new Int32Array(buffer, 0, FIRST_UNUSED_PAGE + 1);
}

export function sharedMemory(): Memory {
  if (!memory) adoptMemory(new WebAssembly.Memory({ initial: GROWTH_PAGES, maximum: MAX_PAGES + 1, shared: true }));
  return memory as Memory;
}

/** Growing by nothing makes this thread, and its kernels, see how far others have grown the memory. */
function refresh(): void {
  const shared = memory as Memory;
  shared.grow(0);
  buffer = shared.buffer;
  buffers.add(buffer);
}

/** Call it before using an address that another thread allocated. */
export function catchUpWithGrowth(): void {
  if (memory && Atomics.load(table, FIRST_UNUSED_PAGE) * PAGE_BYTES > buffer.byteLength) refresh();
}

/** A buffer of the shared memory that reaches at least to `end`. */
export function bufferUpTo(end: number): ArrayBuffer {
  if (end > buffer.byteLength) refresh();
  return buffer;
}

export const isInSharedMemory = (array: ArrayBufferView): boolean =>
  array.buffer === buffer || buffers.has(array.buffer);

export function newAccountId(): number {
  sharedMemory();
  return Atomics.add(table, LAST_ACCOUNT, 1) + 1;
}

/** For memory that is kept only to save work. No statement is refused on its account: the cache gives way instead. */
export const newCacheAccountId = (): number => -newAccountId();

/** For pages that only this thread uses, and that it keeps between tasks. */
export function threadAccountId(): number {
  THIS_THREAD.account ??= newCacheAccountId();
  return THIS_THREAD.account;
}

const counterOf = (account: number): number => (account < 0 ? CACHED_PAGES : PAGES_IN_USE);

export const pagesFor = (bytes: number): number => Math.ceil(bytes / PAGE_BYTES);

export const bytesCached = (): number => (memory ? Atomics.load(table, CACHED_PAGES) * PAGE_BYTES : 0);

/** Apart from those that are cached. */
export const bytesInUse = (): number => (memory ? Atomics.load(table, PAGES_IN_USE) * PAGE_BYTES : 0);

/** What all threads hold of ordinary memory, as far as the budget counts it. */
export const bytesHeldOutside = (): number => (memory ? Atomics.load(table, OUTSIDE_KILOBYTES) * 1024 : 0);

/** Records that something held `before` bytes of ordinary memory, and now holds `after`. */
export function countOutside(before: number, after: number): void {
  const change = Math.ceil(after / 1024) - Math.ceil(before / 1024);
  if (change === 0) return;
  sharedMemory();
  Atomics.add(table, OUTSIDE_KILOBYTES, change);
  if (THIS_THREAD.heldOutside) THIS_THREAD.heldOutside[0] += change;
}

/** Takes a run of pages, unless another thread takes one of them first. Gives how many were free. */
function claim(first: number, count: number, account: number): number {
  let taken = 0;
  while (taken < count && table[first + taken] === FREE) taken++;
  if (taken < count) return taken;
  for (taken = 0; taken < count; taken++)
    if (Atomics.compareExchange(table, first + taken, FREE, account) !== FREE) break;
  if (taken < count) for (let page = first; page < first + taken; page++) Atomics.store(table, page, FREE);
  return taken;
}

function growTo(pages: number): void {
  if (pages * PAGE_BYTES > buffer.byteLength) refresh();
  const size = buffer.byteLength / PAGE_BYTES;
  if (pages > size) {
    try {
      sharedMemory().grow(Math.min(MAX_PAGES + 1 - size, pages - size + GROWTH_PAGES));
    } catch {
      // Another thread grew it meanwhile, or the system has no more. The caller looks at the size.
    }
    refresh();
  }
  for (let seen = 0; seen < pages; ) {
    const before = Atomics.compareExchange(table, FIRST_UNUSED_PAGE, seen, pages);
    seen = before === seen ? pages : before;
  }
}

/** The address of the lowest free run, whose pages are the likeliest to be in RAM already. Undefined if none is free. */
export function allocatePages(bytes: number, account: number): number | undefined {
  const count = pagesFor(bytes);
  for (let first = table.indexOf(FREE, TABLE_PAGES); first !== -1 && first + count <= MAX_PAGES; ) {
    const taken = claim(first, count, account);
    if (taken < count) {
      first = table.indexOf(FREE, first + taken + 1);
      continue;
    }
    Atomics.add(table, counterOf(account), count);
    // One more page is there, for kernels that read past the end of an array.
    growTo(first + count + 1);
    if ((first + count + 1) * PAGE_BYTES <= buffer.byteLength) return first * PAGE_BYTES;
    freePages(first * PAGE_BYTES, bytes, account);
    break;
  }
  return undefined;
}

/** In tests, memory that is taken back is overwritten, so that a use after its end gives wrong rows at once. */
export const POISONS = process.env.ROWLESS_POISON_MEMORY === "1";

export function poison(address: number, end: number): void {
  Buffer.from(bufferUpTo(end), address, end - address).fill(0xcd);
}

/** Any thread may free a page. One that the account no longer holds is left alone. */
export function freePages(address: number, bytes: number, account: number): void {
  let freed = 0;
  for (let page = address / PAGE_BYTES, end = page + pagesFor(bytes); page < end; page++) {
    if (table[page] !== account) continue;
    if (POISONS && THIS_THREAD.slot === 0) poison(page * PAGE_BYTES, (page + 1) * PAGE_BYTES);
    if (Atomics.compareExchange(table, page, account, FREE) === account) freed++;
  }
  Atomics.sub(table, counterOf(account), freed);
}

/** Gives pages that one cache account holds to another. */
export function movePages(address: number, bytes: number, account: number): void {
  table.fill(account, address / PAGE_BYTES, address / PAGE_BYTES + pagesFor(bytes));
}

/** Gives all that a statement's account holds to a new cache account, and lists it in runs. */
export function pagesToCache(account: number): { address: number; bytes: number; account: number }[] {
  const used = table.subarray(0, Math.min(MAX_PAGES, Atomics.load(table, FIRST_UNUSED_PAGE)));
  const cached = newCacheAccountId();
  const runs = [];
  for (let first = used.indexOf(account), end = first; first !== -1; first = end = used.indexOf(account, end)) {
    while (used[end] === account) used[end++] = cached;
    Atomics.sub(table, PAGES_IN_USE, end - first);
    Atomics.add(table, CACHED_PAGES, end - first);
    runs.push({ address: first * PAGE_BYTES, bytes: (end - first) * PAGE_BYTES, account: cached });
  }
  return runs;
}

export function freeAccount(account: number): void {
  const used = table.subarray(0, Math.min(MAX_PAGES, Atomics.load(table, FIRST_UNUSED_PAGE)));
  const first = used.indexOf(account);
  if (first !== -1) freePages(first * PAGE_BYTES, (used.length - first) * PAGE_BYTES, account);
}

/** Gives back what a thread that has ended held in its own name. */
export function freeThread({ account, heldOutside }: Required<ThreadIdentity>): void {
  freeAccount(account);
  Atomics.sub(table, OUTSIDE_KILOBYTES, heldOutside[0]);
}
