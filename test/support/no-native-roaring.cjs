// Preloaded, it makes the native roaring package unloadable for rowless, as it is where that could not be built.
const Module = require("node:module");

const load = Module.prototype.require;
Module.prototype.require = function (name) {
  if (name === "roaring") throw new Error("not built");
  if (name === "roaring-wasm") process.stdout.write("using roaring-wasm\n");
  return load.call(this, name);
};
