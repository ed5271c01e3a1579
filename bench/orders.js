// The table of the write benchmarks: 14 columns, each with its type and its value in row i.

const STATES = ["open", "paid", "shipped", "returned"];

export const FIELDS = [
  ["id", "bigint", (i) => BigInt(i + 1)],
  ["customer", "bigint", (i) => BigInt((i * 7919) % 100_003)],
  ["product", "int", (i) => (i * 31) % 5003],
  ["store", "int", (i) => i % 97],
  ["quantity", "int", (i) => 1 + (i % 50)],
  ["price", "double", (i) => 1 + (i % 9973) / 100],
  ["discount", "double", (i) => (i % 10) / 100],
  ["tax", "double", (i) => (i % 8) / 100],
  ["ordered", "date", (i) => 19_000 + (i % 700)],
  ["shipped", "date", (i) => 19_000 + (i % 700) + (i % 9)],
  ["gift", "boolean", (i) => i % 11 === 0],
  ["state", "string", (i) => STATES[i % STATES.length]],
  ["code", "string", (i) => `SKU-${i % 65_521}`],
  ["email", "string", (i) => `user${i % 100_003}@example.com`],
];

export const CHECKS = [
  "quantity > 0 AND quantity <= 50",
  "price * (1 - discount) > 0",
  "shipped >= ordered",
  "code LIKE 'SKU-%' AND state <> ''",
];
