import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeConfigKey } from "../../src/core/config/json-schema.js";
import { DEFAULT_SETTINGS } from "../../src/core/config/settings.js";
import { BUILT_IN_DETECTORS } from "../../src/core/detectors/built-in.js";
import { optionRows } from "../../src/traces/reports/explanation.js";
import { ROOT } from "../e2e/telltale.js";

const PAGE = join(ROOT, "docs", "detectors.md");
const MARK = "<!-- The rest is made from the detectors' own text by `npm test -- -u`. -->";

test("the page says of each detector what its source says", async () => {
  const [introduction, rest] = readFileSync(PAGE, "utf8").split(MARK);
  const overview = BUILT_IN_DETECTORS.map(
    ({ id, severity, summary }) => `| [\`${id}\`](#${id}) | ${severity} | ${summary} |`,
  );
  const sections = BUILT_IN_DETECTORS.map((detector) => {
    const options = optionRows(detector, DEFAULT_SETTINGS, describeConfigKey).map(
      ({ key, value, description }) => `| \`${key}\` | ${value} | ${description} |`,
    );
    // The benchmark writes this line.
    const measured = rest.split(`### \`${detector.id}\``)[1]?.match(/^\*\*Measured:\*\*.*/m)?.[0];
    return [
      `### \`${detector.id}\``,
      detector.rule,
      `**What to do:** ${detector.advice}`,
      `**It can be wrong when:** ${detector.wrongWhen}`,
      measured ?? "**Measured:** not yet.",
      options.length > 0 && ["| Option | Default | |", "| --- | --- | --- |", ...options].join("\n"),
    ].filter(Boolean);
  });
  const blocks = [
    MARK,
    "## The rules",
    ["| Detector | Severity | Catches |", "| --- | --- | --- |", ...overview].join("\n"),
  ];
  await expect(`${introduction}${[...blocks, ...sections.flat()].join("\n\n")}\n`).toMatchFileSnapshot(PAGE);
});
