/** An engine, as the layout planner sees it. */
export interface Profile {
  readonly name: string;
}
