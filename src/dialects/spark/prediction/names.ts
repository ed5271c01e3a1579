/** The engines that `--target` takes. They are apart from their tables, which load only when one is asked for. */
export const TARGET_NAMES = ["comet", "gluten", "rapids"] as const;

export type TargetName = (typeof TARGET_NAMES)[number];
