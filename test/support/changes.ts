/** Seeded statements that change a table `t (id, v, p)`, which mean the same to rowless and to DuckDB. */
export const COLUMNS = "(id INT NOT NULL, v INT, p STRING)";

export function changesOf(seed: number, count: number): string[] {
  let state = seed * 7919 + 1;
  const below = (limit: number): number => {
    state = (state * 48271) % 2147483647;
    return state % limit;
  };
  const pick = <Item>(...items: Item[]): Item => items[below(items.length)];
  const rows = (): string => {
    const first = below(20);
    return Array.from(
      { length: 1 + below(6) },
      (_, i) => `(${first + 2 * i}, ${pick(`${below(9)}`, "CAST(NULL AS INT)")}, '${pick("a", "b c")}')`,
    ).join(", ");
  };
  const test = (): string =>
    pick(
      `v > ${below(9)}`,
      `id % ${2 + below(3)} = 0`,
      "v IS NULL",
      "p = 'a'",
      "id IN (SELECT v FROM t)",
      "EXISTS (SELECT 1 FROM t u WHERE u.id = t.v + 9)",
    );
  const merge = (): string => {
    const clauses = [
      pick("", "WHEN MATCHED AND s.v > t.v THEN DELETE"),
      pick("", "WHEN MATCHED THEN UPDATE SET v = s.v, p = s.p"),
      pick(
        "WHEN NOT MATCHED THEN INSERT (id, p) VALUES (s.id, s.p)",
        "WHEN NOT MATCHED AND s.v > 2 THEN INSERT VALUES (s.id, s.v, s.p)",
      ),
      pick(
        "",
        "WHEN NOT MATCHED BY SOURCE AND t.v = 1 THEN DELETE",
        "WHEN NOT MATCHED BY SOURCE THEN UPDATE SET v = t.v + 1",
      ),
    ];
    return `MERGE INTO t USING (VALUES ${rows()}) s(id, v, p) ON t.id = s.id ${clauses.join(" ")}`;
  };
  const kinds = [
    () => `INSERT INTO t VALUES ${rows()}`,
    () => `DELETE FROM t WHERE ${test()}`,
    () => `UPDATE t SET ${pick("v = id", "v = v + 1, p = 'b c'", "id = id + 1, v = id")} WHERE ${test()}`,
    merge,
  ];
  return Array.from({ length: count }, (_, i) => (i < 2 ? kinds[0] : pick(...kinds))());
}

export const STORAGES = {
  memory: () => "",
  "rewritten files": (folder: string) => `USING delta PARTITIONED BY (p) LOCATION '${folder}'`,
  "deletion vectors": (folder: string) =>
    `USING delta LOCATION '${folder}' TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')`,
};
