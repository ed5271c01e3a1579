import { LambdaNames } from "../../sql/functions.ts";

/** The variables of one query's lambdas. */
export class Variables extends LambdaNames {
  /** Binds a value to a lambda variable, so that nested calls do not repeat its text at every level. */
  bind(text: string, body: (name: string) => string): string {
    if (/^\w+$/.test(text)) return body(text);
    const name = this.fresh();
    return `transform(array(${text}), ${name} -> ${body(name)})[0]`;
  }
}
