/** `failed`: a constraint, golden, check or verification did. `error`: bad input or usage, or an error in running. */
export const EXIT = { failed: 1, error: 2 } as const;
