import { isObject } from "../../core/events/json.js";

/** The text of a message's content, which each framework gives as a string or as a list of typed parts. */
export function contentText(content: unknown, types = ["text", "input_text", "output_text"]): string | undefined {
  if (typeof content === "string") return content;
  if (!Array.isArray(content)) return undefined;
  const texts = content.flatMap((part: unknown) =>
    isObject(part) && types.includes(String(part.type)) && typeof part.text === "string" ? [part.text] : [],
  );
  return texts.length > 0 ? texts.join("") : undefined;
}
