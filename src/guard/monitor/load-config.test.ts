import { join } from "node:path";
import { expect, test } from "vitest";
import { folderWith } from "../../../test/e2e/telltale.js";
import { HealthMonitor } from "./health-monitor.js";
import { loadConfig } from "./load-config.js";

const TEXT = "health:\r\n  silent_replies: [Café closed]\r\n  cooldown: 2m\r\n";
const fileWith = (content: string | Uint8Array) => join(folderWith({ "t.yaml": content }), "t.yaml");

test.each([
  ["UTF-8", Buffer.from(TEXT)],
  ["UTF-8 with a byte-order mark", Buffer.from(`\ufeff${TEXT}`)],
  ["UTF-16 LE", Buffer.from(`\ufeff${TEXT}`, "utf16le")],
  ["UTF-16 BE", Buffer.from(`\ufeff${TEXT}`, "utf16le").swap16()],
  [
    "Windows-1252, if its values are ASCII",
    Buffer.from(`# Zoë\n${TEXT.replace("Café closed", '"Caf\\xe9 closed"')}`, "latin1"),
  ],
])("a file in %s configures a monitor", (_name, bytes) => {
  const { health } = new HealthMonitor(loadConfig(fileWith(bytes))).settings;
  expect(health).toMatchObject({ silentReplies: ["Café closed"], cooldown: 120 });
});

test.each([
  ["a value in Windows-1252", Buffer.from(TEXT, "latin1"), /:2: health.silent_replies.* not UTF-8/],
  ["UTF-16 without a mark", Buffer.from(TEXT, "utf16le"), /cannot be read: it is UTF-16 without a byte-order mark/],
])("%s is refused, and not misread", (_name, bytes, message) => {
  expect(() => loadConfig(fileWith(bytes))).toThrow(message);
});

test("variables expand in files only", () => {
  const variable = ["$", "{WORD}"].join("");
  const config = loadConfig(fileWith(`health:\n  silentReplies: ${variable}`), { env: { WORD: "OK" } });
  expect(config.health.silentReplies).toEqual(["OK"]);
  const { health } = new HealthMonitor({ health: { silentReplies: [variable] } }).settings;
  expect(health.silentReplies).toEqual([variable]);
});

test("a file may set a custom detector's options, once it is known", () => {
  const path = fileWith("detectors:\n  mine:\n    max_rows: 5");
  const options = { maxRows: { default: 1, description: "" } };
  const mine = { id: "mine", severity: "low", summary: "", advice: "", options, on: {} };
  expect(loadConfig(path, { customDetectors: [mine] })).toEqual({ detectors: { mine: { maxRows: 5 } } });
  expect(() => loadConfig(path)).toThrow(`${path}:2: detectors.mine is not a known key`);
});

test("a file that cannot be read is named", () => {
  const folder = folderWith();
  for (const path of [folder, join(folder, "none.yaml")]) {
    expect(() => loadConfig(path)).toThrow(`${path}: cannot be read: `);
  }
});
