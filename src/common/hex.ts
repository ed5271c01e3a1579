const DIGITS = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));

export const hexOfBytes = (bytes: Uint8Array): string => Array.from(bytes, (byte) => DIGITS[byte]).join("");

/** `digits` is an even number of hexadecimal digits. */
export const bytesOfHex = (digits: string): Uint8Array =>
  new Uint8Array(digits.length / 2).map((_, i) => Number.parseInt(digits.slice(2 * i, 2 * i + 2), 16));
