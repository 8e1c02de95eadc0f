import { readNumber } from "../../../../core/events/spelling.js";
import { asObjects, at } from "../../fields.js";
import type { ModelMeaning, ToolMeaning } from "../activity.js";
import { jsonAt, nameAt, numberAt } from "../attributes.js";
import { aiSdk } from "../conventions/ai-sdk.js";
import type { Span } from "../span.js";
import type { Client, Step } from "./client.js";

/** OpenCode calls the AI SDK once for each step, so what is a run elsewhere is only a step here. */
export const openCode: Client = {
  name: "opencode",
  wrote: ({ scope, attributes }) => scope === "opencode" || attributes["ai.telemetry.functionId"] === "session.llm",
  sessionOf: ({ attributes }) => nameAt(attributes, "session.id", "ai.telemetry.metadata.sessionId"),
  read(span) {
    const meaning = aiSdk(span);
    if (meaning?.kind === "model") return modelCall(span, meaning);
    return meaning?.kind === "tool" ? toolCall(meaning) : undefined;
  },
};

function modelCall({ attributes, start, end }: Span, meaning: ModelMeaning): Step {
  const lastSent = asObjects(jsonAt(attributes, "ai.prompt.messages")).at(-1);
  // The client's own errands, such as finding a title, are offered no tools.
  const isAside = lastSent !== undefined && attributes["ai.prompt.tools"] === undefined;
  const ends = meaning.calls === undefined && (meaning.finishReason === "stop" || meaning.finishReason === "length");
  // The span lasts until the tools that it asked for have run, and must come before them.
  const askedAfter = meaning.calls && (numberAt(attributes, "ai.response.msToFirstChunk") ?? 0);
  return {
    end: askedAfter === undefined ? end : Math.min(end, start + askedAfter),
    turn: { opens: lastSent?.role === "user", ends, isAside },
    meaning,
  };
}

/** A result holds what the model is shown, beside details for the screen. */
function toolCall({ output, ...call }: ToolMeaning): Step {
  const exitCode = readNumber(at(output, "metadata", "exit"));
  const toolKind = call.tool.startsWith("todo") ? "think" : undefined;
  return {
    meaning: { ...call, toolKind, output: at(output, "output") ?? output, exitCode },
  };
}
