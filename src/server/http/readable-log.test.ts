import { expect, test } from "vitest";
import { createTerminal } from "../../traces/reports/terminal.js";
import { createLogger } from "./logger.js";
import { greeting, readableLine } from "./readable-log.js";

const terminal = createTerminal(false);

test("an anomaly is one line, in which an agent's text stays text", () => {
  let shown = "";
  const log = createLogger("info", { write: (line) => (shown += readableLine(line, terminal)) });
  const data = { type: "stuck", description: "It called\nsearch 3 times.", evidence: { long: "x" } };
  log.debug({}, "hidden");
  log.warn({ event: "health.anomaly", agent: "a\u001b[2J", data }, "health.anomaly");
  expect(shown.slice(9)).toBe("warn  health.anomaly  agent=a\\u001b[2J  stuck: It called\\u000asearch 3 times.\n");
});

test("the greeting says where the server and its data are, and how to begin", () => {
  const facts = { version: "1.0.0", url: "http://127.0.0.1:4318", database: "/data/telltale.db" };
  expect(greeting({ ...facts, roles: [] }, terminal)).toMatch(
    /listening on http.*Dashboard +http.*\/data\/telltale.db.*none.*curl/s,
  );
  expect(greeting({ ...facts, roles: ["admin", "ingest"] }, terminal)).toMatch(/admin, ingest.*Authorization/s);
});
