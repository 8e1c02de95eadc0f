import { describeConfigKey } from "../../core/config/json-schema.js";
import { settingsFor } from "../../core/config/parse-config.js";
import { sameName } from "../../core/config/respell.js";
import { BUILT_IN_DETECTORS } from "../../core/detectors/built-in.js";
import { nearest } from "../../core/events/spelling.js";
import { optionRows, renderDetectorList, renderExplanation } from "../../traces/reports/explanation.js";
import { findConfig } from "../find-config.js";
import { deliver, terminalOf } from "../output.js";
import { EXIT, UsageError } from "../usage-error.js";

export async function explain(id: string | undefined, flags: { config?: string; agent?: string }): Promise<number> {
  const terminal = terminalOf(process.stdout);
  if (id === undefined) {
    deliver(renderDetectorList(BUILT_IN_DETECTORS, terminal));
    return EXIT.clean;
  }
  const detector = BUILT_IN_DETECTORS.find((each) => sameName(each.id, id));
  if (detector === undefined) {
    const ids = BUILT_IN_DETECTORS.map((each) => each.id);
    throw new UsageError(
      `"${id}" is no detector; the nearest is "${nearest(id, ids)}". "telltale explain" lists them all.`,
    );
  }
  const settings = settingsFor((await findConfig(flags.config)).config, flags.agent);
  deliver(renderExplanation(detector, settings, optionRows(detector, settings, describeConfigKey), terminal));
  return EXIT.clean;
}
