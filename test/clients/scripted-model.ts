// A model on loopback that plays a script, in whichever API a client speaks.
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface Call {
  name: string;
  /** Text for a tool that takes free input, such as a patch. */
  input: object | string;
  namespace?: string;
}

/** One response. With `httpStatus` the request is refused instead. */
export interface Move {
  text?: string;
  calls?: Call[];
  httpStatus?: number;
  /** The model takes this long to respond. */
  after?: Promise<void>;
}

/** Each `yield` is a response, and gives back what the model is told next. The last move is repeated if need be. */
export type Script = Generator<Move, Move, string>;

export interface ModelApi {
  /** The conversation's messages, or undefined for the client's own errands, such as counting tokens. */
  messagesOf(path: string, body): object[] | undefined;
  isFromModel(message): boolean;
  /** The server-sent events of a response. `id` is new for each. */
  eventsOf(move: Move, id: string): object[];
}

/** A conversation plays the script whose key, its prompt, it holds. */
export async function startModel(api: ModelApi, scripts: Record<string, Script>) {
  const prompts = Object.keys(scripts);
  /** For each prompt, what was new in each request. */
  const told: Record<string, string[]> = Object.fromEntries(prompts.map((prompt) => [prompt, []]));
  const lastMoves = new Map<string, Move>();
  const faults: unknown[] = [];
  let responses = 0;

  function moveFor(messages: object[]): Move {
    const heard = textsIn(messages.filter((message) => !api.isFromModel(message))).join("\n");
    const prompt = prompts.find((each) => heard.includes(each));
    if (prompt === undefined) throw new Error(`No script for this conversation: ${heard.slice(-2000)}`);
    const news = textsIn(messages.slice(messages.findLastIndex(api.isFromModel) + 1)).join("\n");
    told[prompt].push(news);
    const move = scripts[prompt].next(news).value ?? lastMoves.get(prompt);
    lastMoves.set(prompt, move);
    return move;
  }

  const server = createServer(async (request, response) => {
    try {
      const body = JSON.parse((await text(request)) || "{}");
      const messages = api.messagesOf(request.url, body);
      const move: Move = messages ? moveFor(messages) : { httpStatus: 404 };
      await move.after;
      if (move.httpStatus) {
        const error = { type: "invalid_request_error", code: move.httpStatus, message: move.text ?? "Not scripted" };
        response.writeHead(move.httpStatus, { "content-type": "application/json" });
        response.end(JSON.stringify({ type: "error", error }));
        return;
      }
      response.writeHead(200, { "content-type": "text/event-stream" });
      for (const event of api.eventsOf(move, `r${++responses}`)) {
        response.write(`${"type" in event ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
      }
      response.end();
    } catch (error) {
      faults.push(error);
      response.writeHead(400).end();
    }
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const close = () => {
    server.closeAllConnections();
    server.close();
  };
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, told, faults, close };
}

function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return typeof value === "object" && value !== null ? Object.values(value).flatMap(textsIn) : [];
}
