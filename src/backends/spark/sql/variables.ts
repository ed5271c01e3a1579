/** The variables of one query's lambdas. */
export class Variables {
  #count = 0;

  fresh(): string {
    return `_${++this.#count}`;
  }

  /** Gives `body` a name for a value, so that its text is not repeated at each level of a nest. */
  bind(text: string, body: (name: string) => string): string {
    if (/^\w+$/.test(text)) return body(text);
    const name = this.fresh();
    return `transform(array(${text}), ${name} -> ${body(name)})[0]`;
  }
}
