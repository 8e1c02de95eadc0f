import { isObject } from "../../../core/events/json.js";
import { contentText } from "../content-text.js";
import type { Generation } from "./generation.js";
import type { ModelRequest, Part, ResponseEnd } from "./shapes.js";

// A reply that the guard sends back is asked for again within its step, so that the user's step limit stays as it was.

/** The request that sends a final response back, if the guard objects to it. */
export function sentBack(
  generation: Generation,
  request: ModelRequest,
  content: readonly Part[],
): ModelRequest | undefined {
  if (content.some(({ type }) => type === "tool-call")) return undefined;
  const reply = contentText(content);
  const objection = generation.attachment.safely(() => generation.current.objectionTo(reply));
  if (objection === undefined) return undefined;
  const message = (role: string, text: string | undefined): ModelRequest["prompt"][number] => ({
    role,
    content: [{ type: "text", text }],
  });
  return { ...request, prompt: [...request.prompt, message("assistant", reply), message("user", objection)] };
}

/** The step has paid for both responses. */
export function withUsageOf<End extends ResponseEnd>(first: ResponseEnd, second: End): End {
  return { ...second, usage: sum(first.usage, second.usage) as End["usage"] };
}

function sum(one: unknown, other: unknown): unknown {
  if (typeof one === "number" && typeof other === "number") return one + other;
  if (!isObject(one) || !isObject(other)) return other ?? one;
  return Object.fromEntries(Object.keys({ ...one, ...other }).map((key) => [key, sum(one[key], other[key])]));
}

/** A streamed reply has been shown already, so the answer to the objection follows it as a new paragraph. */
export function followedUp(
  stream: ReadableStream<Part>,
  again: (content: Part[]) => PromiseLike<ReadableStream<Part> | undefined>,
): ReadableStream<Part> {
  const content: Part[] = [];
  let reader = stream.getReader();
  let firstEnd: Part | undefined;
  return new ReadableStream({
    async pull(controller): Promise<void> {
      let { value: part } = await reader.read();
      // A stream starts only once.
      if (firstEnd && part?.type === "stream-start") part = (await reader.read()).value;
      if (part === undefined) return controller.close();
      if (firstEnd)
        return controller.enqueue(
          part.type === "finish" ? withUsageOf(firstEnd as ResponseEnd, part as Part & ResponseEnd) : part,
        );
      if (part.type === "text-delta") content.push({ type: "text", text: part.delta });
      if (part.type === "tool-call") content.push(part);
      const next = part.type === "finish" ? await again(content) : undefined;
      if (next === undefined) return controller.enqueue(part);
      // The first stream has nothing more to say, and ends by itself.
      await reader.read();
      [firstEnd, reader] = [part, next.getReader()];
      for (const each of textParts("\n\n")) controller.enqueue(each);
    },
    cancel: (reason) => reader.cancel(reason),
  });
}

export function textParts(text: string): Part[] {
  return [
    { type: "text-start", id: "telltale" },
    { type: "text-delta", id: "telltale", delta: text },
    { type: "text-end", id: "telltale" },
  ];
}
