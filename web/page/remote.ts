// Calls to an instance of the module in a worker, which can be ended whatever it is doing.

import { Crash, type Name, Refusal, type Reply, type Request } from "./module";
import type { Posted } from "./worker";

/** The call's worker was ended before it answered. */
export class Abandoned extends Error {}

export class Remote {
  private worker: Worker;
  private waiting: { resolve: (reply: never) => void; reject: (error: Error) => void }[] = [];

  constructor(private readonly module: WebAssembly.Module) {
    this.worker = this.spawn();
  }

  get isBusy(): boolean {
    return this.waiting.length > 0;
  }

  call<N extends Name>(name: N, request: Request<N>): Promise<Reply<N>> {
    this.worker.postMessage([name, request]);
    return new Promise((resolve, reject) => this.waiting.push({ resolve, reject }));
  }

  restart(): void {
    this.worker.terminate();
    this.worker = this.spawn();
    for (const call of this.waiting.splice(0)) call.reject(new Abandoned());
  }

  private spawn(): Worker {
    const worker = new Worker("worker.js", { type: "module" });
    worker.postMessage(this.module);
    worker.onmessage = ({ data }: MessageEvent<Posted>) => {
      if (worker === this.worker) this.receive(data);
    };
    return worker;
  }

  private receive(posted: Posted): void {
    const call = this.waiting.shift();
    if ("reply" in posted) call?.resolve(posted.reply as never);
    else if ("refusal" in posted) call?.reject(new Refusal(posted.refusal));
    else {
      call?.reject(new Crash(posted.crash));
      this.restart();
    }
  }
}
