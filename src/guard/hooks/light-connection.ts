import type { IncomingMessage } from "node:http";
import { type ApiRequest, type ClientOptions, Connection } from "../client/connection.js";
import { errorFor, invalidAnswer, unreachable } from "../client/faults.js";
import { OrchestrationError } from "../client/orchestration-error.js";

const MAX_ANSWER_CHARS = 2 ** 24;

/** Posts without `fetch`, whose first use in a process costs twice as much as all else that the hook does. */
export class LightConnection extends Connection {
  constructor(private readonly options: ClientOptions) {
    super(options);
  }

  override async text(request: ApiRequest): Promise<string> {
    const token = this.options.token?.trim() || undefined;
    const { request: send } = this.url.startsWith("https:") ? await import("node:https") : await import("node:http");
    const signal = AbortSignal.timeout(this.options.timeoutMs ?? 1000);
    const headers = {
      "content-type": "application/json",
      ...(token && { authorization: `Bearer ${token}` }),
      ...request.headers,
    };
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) => {
        const options = { method: request.method, headers, signal, agent: false };
        send(this.url + request.path, options, resolve)
          .on("error", reject)
          .end(request.body);
      });
      let text = "";
      for await (const piece of response.setEncoding("utf8")) {
        text += piece;
        if (text.length > MAX_ANSWER_CHARS) throw invalidAnswer(this.url, "it is too long");
      }
      const { statusCode: status = 500 } = response;
      if (status < 300) return text;
      throw await errorFor(new Response(text || null, { status }), this.url, token);
    } catch (error) {
      if (error instanceof OrchestrationError) throw error;
      if (!signal.aborted) throw unreachable(this.url, { cause: error });
      throw new OrchestrationError(`The server at ${this.url} did not answer in time.`, "timeout");
    }
  }
}
