/** Loading the modules of `kernels/`. A kernel's arguments are addresses in its memory, counts and constants. */
import { sharedMemory } from "../../common/memory/pages.ts";
import { type Memory, PAGE_BYTES, WebAssembly } from "../../common/memory/webassembly.ts";

export interface KernelModule<Kernels> {
  /** This thread's instance on the memory that all threads share. It is compiled at the first call. */
  (): Kernels;
  /** A new instance on a memory of the caller's own. */
  on(memory: Memory): Kernels;
}

/** A module says whether its memory is shared, so there is code for each kind. Both are in base64. */
export function kernelModule<Kernels>(sharedCode: string, privateCode = ""): KernelModule<Kernels> {
  const modules = new Map<string, object>();
  const on = (memory: Memory): Kernels => {
    const code = memory.buffer instanceof SharedArrayBuffer ? sharedCode : privateCode;
    const module = modules.get(code) ?? new WebAssembly.Module(Buffer.from(code, "base64"));
    modules.set(code, module);
    return new WebAssembly.Instance(module, { env: { memory } }).exports as Kernels;
  };
  let instance: Kernels | undefined;
  const onSharedMemory = (): Kernels => {
    instance ??= on(sharedMemory());
    return instance;
  };
  return Object.assign(onSharedMemory, { on });
}

/** A memory that never grows, so that views of it last. It is freed when it is collected. */
export function newMemory(bytes: number, shared: boolean): Memory {
  const pages = Math.ceil(bytes / PAGE_BYTES);
  return new WebAssembly.Memory({ initial: pages, maximum: pages, shared });
}
