/** What the text of a path says, with no file system at hand. */

export const OBJECT_SCHEME = "s3://";

export const isObjectPath = (path: string): boolean => path.startsWith(OBJECT_SCHEME);

export const fileNameOf = (path: string): string => path.split(/[/\\]/).findLast(Boolean) ?? "";

/** The file's name without its extension. */
export const fileStemOf = (path: string): string => fileNameOf(path).replace(/(?<=.)\.[^.]*$/, "");
