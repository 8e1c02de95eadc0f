import { lintSource } from "@secretlint/core";
import { creator, rules } from "@secretlint/secretlint-rule-preset-recommend";
import { expect, test } from "vitest";
import { noise } from "../../../../test/fake-secrets.js";
import { maskSecrets } from "./secrets.js";

const edge = (name: string) => `-----${name} ${"PRIVATE"} KEY-----`;
const digits = (length: number) => noise(length, "1357924680");

/** By the rule that knows them. `§` stands for a random part, which must be gone from the masked text. */
const SAMPLES: Record<string, [setting: string, length: number][]> = {
  aws: [["aws_secret_access_key = §", 40]],
  privatekey: [[`${edge("BEGIN")}\nMII§\n${edge("END")}`, 200]],
  npm: [["npm_§", 36]],
  basicauth: [
    ["https://§:x-oauth-basic@github.com/shop/web.git", 40],
    ["https://ann:§@example.com", 16],
  ],
  slack: [
    ...["xoxb", "xoxp", "xoxa", "xoxo", "xoxr", "xapp"].map((prefix) => [`${prefix}-1-${digits(12)}-§`, 24]),
    ["https://hooks.slack.com/services/T0AB12CD3/B0AB12CD3/§", 24],
  ],
  sendgrid: [[`SG.${noise(22)}.§`, 43]],
  shopify: ["shpat", "shpca", "shppa", "shpss"].map((prefix) => [`${prefix}_§`, 32]),
  github: [...["ghp", "gho", "ghu", "ghs", "ghr"].map((prefix) => [`${prefix}_§`, 36]), ["github_pat_§", 82]],
  openai: [
    [`sk-§T3Blbk${"FJ"}${noise(20)}`, 20],
    [`sk-proj-§T3Blbk${"FJ"}${noise(74)}`, 74],
  ],
  anthropic: [["sk-ant-api03-§AA", 93]],
  linear: [["lin_api_§", 40]],
  "1password": [[`ops_${btoa(JSON.stringify({ signInAddress: "example.com", secretKey: noise(102) }))}`, 0]],
  "database-connection-string": ["postgres", "mysql", "mongodb+srv"].map((scheme) => [
    `${scheme}://ann:§@db.internal:5432/shop`,
    16,
  ]),
};

async function rulesThatFire(content: string): Promise<string[]> {
  const { messages } = await lintSource({
    source: { content, filePath: "output.txt", ext: ".txt", contentType: "text" },
    options: { config: { rules: [{ id: creator.meta.id, rule: creator }] } },
  });
  return messages.map(({ ruleId }) => ruleId.replace("@secretlint/secretlint-rule-", ""));
}

test.each(Object.entries(SAMPLES))("what secretlint's rule %s finds is masked", async (rule, samples) => {
  for (const [setting, length] of samples) {
    const text = `it printed ${setting.replace("§", noise(length))}\nand ended`;
    expect(await rulesThatFire(text), setting).toContain(rule);
    for (const form of [text, JSON.stringify({ output: text })]) {
      expect(maskSecrets(form)).not.toContain(noise(length).slice(-12) || "ops_");
      expect(await rulesThatFire(maskSecrets(form).replaceAll(/:?\[masked\]/g, "")), setting).toEqual([]);
    }
  }
});

test("every recommended rule has a sample, but those that read a whole file or comments", () => {
  const ids = rules.map(({ meta }) => meta.id.replace("@secretlint/secretlint-rule-", ""));
  expect(ids.filter((id) => !(id in SAMPLES)).sort()).toEqual(["filter-comments", "gcp"]);
});
