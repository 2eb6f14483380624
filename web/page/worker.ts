// Answers calls in a worker, one after another. The first message is the module.

import { type Caller, type Name, Refusal, type Request, instantiate } from "./module";

export type Posted = { reply: unknown } | { refusal: string } | { crash: string };

let instance: Promise<Caller> | undefined;

async function answer(call: Promise<Caller>, name: Name, request: Request<Name>): Promise<Posted> {
  try {
    return { reply: (await call)(name, request) };
  } catch (error) {
    const { message } = error as Error;
    return error instanceof Refusal ? { refusal: message } : { crash: message };
  }
}

onmessage = ({ data }: MessageEvent<unknown>) => {
  if (instance)
    void answer(instance, ...(data as [Name, Request<Name>])).then((posted) => postMessage(posted));
  else instance = instantiate(data as WebAssembly.Module);
};
