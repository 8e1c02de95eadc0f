import type { Json } from "../../core/events/json.js";
import { asString, at, contentText } from "./fields.js";

/**
 * A tool's output from its content parts. Text parts are joined into a string. Other content is kept as it is, because
 * two different screenshots would otherwise look like the same result.
 */
export function contentOutput(content: Json | undefined): Json | undefined {
  if (isTextPart(content)) return at(content, "text");
  if (!Array.isArray(content)) return content;
  return content.length > 0 && content.every(isTextPart) ? contentText(content) : content;
}

function isTextPart(part: Json | undefined): boolean {
  return asString(at(part, "type"))?.endsWith("text") === true && typeof at(part, "text") === "string";
}
