import type { Json } from "../../core/events/json.js";
import { asString, at, contentText } from "./fields.js";

/**
 * What a tool returned as content parts. Text alone becomes a string. Anything else stays as it is,
 * or two different screenshots would look like the same result.
 */
export function contentOutput(content: Json | undefined): Json | undefined {
  if (isTextPart(content)) return at(content, "text");
  if (!Array.isArray(content)) return content;
  return content.length > 0 && content.every(isTextPart) ? contentText(content) : content;
}

function isTextPart(part: Json | undefined): boolean {
  return asString(at(part, "type"))?.endsWith("text") === true && typeof at(part, "text") === "string";
}
