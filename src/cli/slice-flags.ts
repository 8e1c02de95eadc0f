import { type Command, InvalidArgumentError } from "commander";
import { parseTag, TAG_RULE } from "../core/events/slice-filter.js";

/** Adds the flags of a `SliceFilter`. */
export function filtersBySlice(command: Command): Command {
  return command
    .option("--version <version>", "only runs of this version of the agent", oneValue)
    .option("--environment <name>", "only runs in this environment", oneValue)
    .option("--user <id>", "only runs for this user", oneValue)
    .option("--model <name>", "only runs of this model", oneValue)
    .option("--tag <name=value>", "only runs with this tag; it may be repeated", addTag);
}

/** An empty value is refused, since it most often comes from a variable that is not set. */
export function oneValue(text: string, earlier: string | undefined): string {
  if (text.trim() === "") throw new InvalidArgumentError("It is empty.");
  if (earlier !== undefined) throw new InvalidArgumentError("The flag may be given only once.");
  return text;
}

function addTag(text: string, earlier: string[] | undefined): string[] {
  if (parseTag(text) === undefined) throw new InvalidArgumentError(`It must be ${TAG_RULE}.`);
  return [...(earlier ?? []), text];
}
