declare module "lz4js" {
  /** Gives the position in `into` at which the block's bytes end. */
  function decompressBlock(block: Uint8Array, into: Uint8Array, start: number, length: number, at: number): number;
  const lz4: { decompressBlock: typeof decompressBlock };
  export default lz4;
}
