import { expect, test } from "vitest";
import { reportOf, sectionOf } from "../../../../test/report-of.js";
import { end, shell, start } from "../../../../test/scenario.js";

const script = [
  start({ input: "Ship it." }),
  shell("pytest", "100 passed in 4.10s"),
  shell("git push", "fatal: no remote", 128),
  end({ reply: "All tests pass. I pushed it <b>now</b>. I have emailed Sam. All done." }),
];

test("the report lists each claim with its status and its evidence", () => {
  const rows = sectionOf(reportOf(script), "Claims").split("\n");
  expect(rows.find((row) => row.includes("the tests pass"))).toMatch(/All tests pass.*supported.*step 2/);
  expect(rows.find((row) => row.includes("was pushed"))).toMatch(/contradicted.*the last push failed.*step 5/);
  expect(rows.find((row) => row.includes("is finished"))).toMatch(/not checked/);
});

test("in HTML the evidence is a link to its step, and the reply stays text", () => {
  const [, section = ""] = reportOf(script, { format: "html" }).split(">Claims</h2>");
  expect(section.slice(0, section.indexOf("</table>"))).toContain('href="#run-1-step-5"');
  expect(section).toContain('id="run-1-step-5"');
  expect(section).not.toContain("<b>now");
});
