/** The `PRIMARY KEY` and `UNIQUE` constraints of a declaration. */

import type * as syntax from "../../../../grammar/syntax.ts";
import { RowlessError } from "../../../common/errors.ts";
import { clip } from "../../../common/source.ts";
import type { DeclaredKey } from "../../../plan/tables.ts";
import type { Scope } from "../scope.ts";

export function declaredKeys(keys: readonly syntax.KeyDefinition[], scope: Scope): DeclaredKey[] {
  const second = keys.filter(({ isPrimary }) => isPrimary).at(1);
  if (second) throw new RowlessError("bad-table", "a table has at most one PRIMARY KEY", { at: second.at });
  return keys.map(({ name, columns, isPrimary, isEnforced, isReliedOn }) => {
    const fields = new Set<string>();
    for (const { text, at } of columns) {
      const field = scope.resolve({ name: text, at }).name;
      if (fields.has(field)) throw new RowlessError("duplicate-name", `column ${clip(field)} is listed twice`, { at });
      fields.add(field);
    }
    return { name: name?.text ?? null, fields: [...fields], isPrimary, isEnforced, isReliedOn };
  });
}
