// An instance of the WebAssembly module, and calls to it. `src/boundary.rs` is the other side.

import type { Calls } from "./protocol";

export type Name = keyof Calls;
export type Request<N extends Name> = Calls[N][0];
export type Reply<N extends Name> = Calls[N][1];

/** The module's reason for not doing something, in words for the user. */
export class Refusal extends Error {}

/** A panic or a trap, after which the instance is of no more use. */
export class Crash extends Error {}

interface Exports {
  memory: WebAssembly.Memory;
  request(length: number): number;
  answer(): number;
  reply(): number;
}

export type Caller = <N extends Name>(name: N, request: Request<N>) => Reply<N>;

export async function instantiate(module: WebAssembly.Module): Promise<Caller> {
  let panic: string | undefined;
  // An address above 2 GiB arrives as a negative number.
  const bytes = (address: number, length: number) =>
    new Uint8Array(exports.memory.buffer, address >>> 0, length);
  const text = (address: number, length: number) => new TextDecoder().decode(bytes(address, length));
  const page = {
    now: () => performance.timeOrigin + performance.now(),
    panicked: (address: number, length: number) => (panic = text(address, length)),
  };
  const exports = (await WebAssembly.instantiate(module, { page })).exports as unknown as Exports;

  return <N extends Name>(name: N, request: Request<N>) => {
    let answer: { Ok: Reply<N> } | { Err: string };
    try {
      const message = new TextEncoder().encode(JSON.stringify({ [name]: request }, wellFormed));
      bytes(exports.request(message.length), message.length).set(message);
      const length = exports.answer();
      answer = JSON.parse(text(exports.reply(), length)) as typeof answer;
    } catch (error) {
      throw new Crash(panic ?? String(error));
    }
    if ("Err" in answer) throw new Refusal(answer.Err);
    return answer.Ok;
  };
}

/** Half of a surrogate pair is no text to Rust. */
function wellFormed(_key: string, value: unknown): unknown {
  return typeof value === "string" ? value.toWellFormed() : value;
}

/** Calls on this thread. After a crash they go to a new instance. */
export async function onThisThread(module: WebAssembly.Module): Promise<Caller> {
  let call = await instantiate(module);
  return (name, request) => {
    try {
      return call(name, request);
    } catch (error) {
      if (error instanceof Crash) void instantiate(module).then((fresh) => (call = fresh));
      throw error;
    }
  };
}
