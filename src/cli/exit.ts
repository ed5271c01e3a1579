/** Exit codes. `failed`: a constraint, golden test, check or verification failed. `error`: bad input or usage, or a run-time error. */
export const EXIT = { failed: 1, error: 2 } as const;
