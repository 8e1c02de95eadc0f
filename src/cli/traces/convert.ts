import { counted } from "../../core/events/excerpt.js";
import { printableJson } from "../../core/events/printable.js";
import { ConvertedEvents } from "../../traces/reports/converted-events.js";
import type { Observed } from "../../traces/scan/scanner.js";
import { findConfig } from "../find-config.js";
import { tell } from "../output.js";
import { UsageError } from "../usage-error.js";
import { tellTrouble } from "./input-trouble.js";
import { LineWriter, STDOUT } from "./line-writer.js";
import { checkOutput } from "./protect-inputs.js";
import { type InputFlags, scanInput } from "./read-input.js";

interface ConvertFlags extends InputFlags {
  output?: string;
  maxPayload?: string;
}

export async function convert(paths: string[], flags: ConvertFlags): Promise<number> {
  const output = flags.output === "-" ? undefined : flags.output;
  const events = new ConvertedEvents(readMaxPayload(flags.maxPayload));
  const setup = await findConfig(flags.config);
  checkOutput(output ?? STDOUT, paths);
  const writer = new LineWriter(output);
  let written = 0;
  const observe = (observed: Observed): void => {
    writer.write(printableJson(events.convert(observed)));
    written++;
  };
  // A scan orders events of equal time by path. The output has no paths, so the files are read in that order.
  const [result] = await scanInput(paths.toSorted(), flags, { ...setup, observe });
  writer.close();
  const exitCode = tellTrouble(result);
  if (output !== undefined && written > 0) {
    tell(`Wrote ${counted(written, "event")} of ${counted(result.runs.length, "run")} to ${output}.`);
  }
  return exitCode;
}

function readMaxPayload(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (!/^\d+$/.test(text) || Number(text) < 100) {
    throw new UsageError(`--max-payload ${text} is no number of characters; give a whole number from 100`);
  }
  return Number(text);
}
