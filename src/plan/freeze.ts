/**
 * Makes a plan, and all the plain data that it holds, readonly in fact. It is done before a plan is shown to code from
 * outside, where a change in place would alter the answer with no firing on record.
 */
export function deepFreeze<T>(root: T): T {
  const pending: unknown[] = [root];
  while (pending.length > 0) {
    const value = pending.pop();
    if (typeof value !== "object" || value === null || Object.isFrozen(value)) continue;
    if (!Array.isArray(value) && Object.getPrototypeOf(value) !== Object.prototype) continue;
    for (const part of Object.values(Object.freeze(value))) if (typeof part === "object") pending.push(part);
  }
  return root;
}
