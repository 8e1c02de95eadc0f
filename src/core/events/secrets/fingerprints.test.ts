import { expect, test } from "vitest";
import { noise, SECRET_SETTINGS } from "../../../../test/fake-secrets.js";
import { call, end, play, shell, start, times } from "../../../../test/scenario.js";
import { hashJson } from "../hash.js";
import { maskWithFingerprints, safeHash } from "./fingerprints.js";

const PINS = Array.from({ length: 5000 }, (_, index) => `tulip${100_000 + index}`);
const hashOf = (password: string) => safeHash({ password });
const [PIN = "", ...OTHERS] = PINS;
/** Another password that no stored hash can tell from the first. */
const TWIN = OTHERS.find((other) => hashOf(other) === hashOf(PIN)) as string;

test("many weak passwords fit one hash, while nearly all pairs differ", () => {
  const distinct = new Set(PINS.map(hashOf)).size;
  expect(distinct).toBeLessThanOrEqual(1296);
  expect(distinct).toBeGreaterThan(1200);
});

test("random tokens never share a hash, and a value without a secret keeps its plain one", () => {
  expect(new Set(PINS.map((pin) => safeHash({ token: noise(24) + pin }))).size).toBe(PINS.length);
  expect(safeHash({ key: "the password is wrong" })).toBe(hashJson({ key: "the password is wrong" }));
});

test("wherever masking finds a password, the hash is that of the masked value", () => {
  const padded = SECRET_SETTINGS.map((setting) => `${setting.replace("§", PIN)}\n${"and so on ".repeat(12)}`);
  const structured = [["--password", PIN], { name: "API_KEY", value: PIN }, { kind: "Secret", data: { db: PIN } }];
  for (const value of [...padded, ...structured, { pan: 4111111111111111 }, "pay with 3782-822463-10005"]) {
    const masked = maskWithFingerprints(value);
    expect(JSON.stringify(masked)).not.toMatch(/tulip|4111|3782/);
    expect([safeHash(value), safeHash(masked)], JSON.stringify(value)).toEqual([hashJson(masked), hashJson(masked)]);
  }
});

test.each(["masked", "none"])("under capture: %s, nothing that is stored confirms a guess", (capture) => {
  const stored = (password: string) => {
    const setting = `DB_PASSWORD=${password}`;
    const script = [
      start({ input: `Use ${setting}` }),
      { type: "prompt", text: setting },
      { type: "model_response", text: `I will now log in to the database with ${setting} as you asked.` },
      times(2, () => call("login", { password }, `Error: refused ${setting}`)),
      call("edit", { path: "a.py", old: "", new: setting }, setting),
      shell(`pytest --password ${password}`, `E ${setting}\n1 failed in 1s`, 1),
      { type: "check", kind: "test", exitCode: 1, command: `${setting} make test` },
    ];
    const config = { capture };
    return JSON.stringify([play([script, end()], { config }).sealed, play(script, { config }).engine.save()]);
  };
  expect(stored(TWIN)).toBe(stored(PIN));
  expect(stored(OTHERS[0] as string)).not.toBe(stored(PIN));
});
