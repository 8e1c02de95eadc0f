// An OpenAI-compatible server on loopback that answers from a script, so that a model runs without a key.
import { once } from "node:events";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";

/**
 * `script` is a list of answers, whose last one repeats, or a function of the request's body and its index.
 * An answer is one of:
 *
 * - `"Some text"`
 * - `{ text?, toolCalls?: [{ name, args }], usage?: { inputTokens, outputTokens } }`
 * - `{ status: 500, error: "A message" }`
 *
 * `requests` holds the body of each request, with its `headers` added.
 */
export async function startScriptedModel(script) {
  const requests = [];
  const answerTo = typeof script === "function" ? script : (_body, index) => script[Math.min(index, script.length - 1)];
  const server = createServer(async (request, response) => {
    const send = (status, body) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    try {
      if (request.url !== "/v1/chat/completions") return send(404, { error: { message: "No such route." } });
      const body = { ...(await json(request)), headers: request.headers };
      const index = requests.push(body) - 1;
      if (body.stream) return send(400, { error: { message: "The scripted model does not stream." } });
      const answer = await answerTo(body, index);
      if (answer.error) return send(answer.status ?? 500, { error: { message: answer.error } });
      send(200, completion(typeof answer === "string" ? { text: answer } : answer, body.model, index));
    } catch (error) {
      send(500, { error: { message: `The script failed: ${error.message}` } });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    baseUrl: `http://127.0.0.1:${server.address().port}/v1`,
    requests,
    close: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}

function completion({ text = null, toolCalls = [], usage = {} }, model, index) {
  const { inputTokens = 10, outputTokens = 5 } = usage;
  const calls = toolCalls.map(({ name, args = {} }, position) => ({
    id: `call_${index}_${position}`,
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
  const message = { role: "assistant", content: text, tool_calls: calls.length > 0 ? calls : undefined };
  return {
    id: `scripted-${index}`,
    object: "chat.completion",
    created: Math.floor(Date.now() / 1000),
    model,
    choices: [{ index: 0, message, finish_reason: calls.length > 0 ? "tool_calls" : "stop" }],
    usage: { prompt_tokens: inputTokens, completion_tokens: outputTokens, total_tokens: inputTokens + outputTokens },
  };
}
