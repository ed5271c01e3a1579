/** The bodies of the functions that a script declares. */

import { didYouMean, messageOf, RowlessError } from "../common/errors.ts";
import { optionOrFlag } from "../common/option-names.ts";
import { clip, printable } from "../common/source.ts";
import type { UserCall } from "../expr/expr.ts";
import { printName } from "../expr/print-names.ts";
import { nameKey } from "../expr/types.ts";
import type { Kernel } from "../functions/function.ts";
import { fromJsValue, Mismatch, toJsValue } from "./js-values.ts";

type Body = (...args: never[]) => unknown;

function kernelOf({ name, args, type }: UserCall, body: Body): Kernel {
  const subject = `the function ${printable(printName(name))}`;
  const given = args.map((arg) => toJsValue(arg.type));
  const taken = fromJsValue(type);
  return (values) => {
    const natural = values.map((value, i) => given[i](value));
    try {
      return taken(Reflect.apply(body, undefined, natural));
    } catch (cause) {
      if (cause instanceof Mismatch) {
        throw new RowlessError("function", `${subject} returned ${cause.message}`, { hint: cause.hint });
      }
      throw new RowlessError("function", `${subject} threw: ${printable(clip(messageOf(cause), 200))}`, { cause });
    }
  };
}

/** Names ignore case, but of two that differ only so, the one spelt as declared is taken. */
export function userFunctions(bodies: Readonly<Record<string, unknown>>): (call: UserCall) => Kernel {
  const names = Object.keys(bodies);
  return (call) => {
    const name = names.includes(call.name) ? call.name : names.find((given) => nameKey(given) === nameKey(call.name));
    const body = name === undefined ? undefined : bodies[name];
    if (typeof body === "function") return kernelOf(call, body as Body);
    const shown = printable(printName(call.name));
    const how = optionOrFlag(
      `give it in the option functions: { ${shown} }`,
      "export it from a module named by --functions",
    );
    const near = name === undefined ? didYouMean(call.name, names) : undefined;
    throw new RowlessError("unknown-function", `the function ${shown} is declared but has no body`, {
      hint: near ? `${how}; ${printable(near)}` : how,
    });
  };
}
