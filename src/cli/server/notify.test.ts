import { join } from "node:path";
import { Webhook } from "standardwebhooks";
import { expect, onTestFinished, test, vi } from "vitest";
import { folderWith } from "../../../test/e2e/telltale.js";
import { SECRET } from "../../../test/notices.js";
import { startReceiver, startSlack } from "../../../test/receivers.js";
import { stripTerminalCodes } from "../../core/events/excerpt.js";
import { UsageError } from "../usage-error.js";
import { notifyTest } from "./notify.js";

async function run(config, flags = {}) {
  const path = join(folderWith({ "telltale.json": config }), "telltale.json");
  const write = vi.spyOn(process.stdout, "write").mockReturnValue(true);
  try {
    const code = await notifyTest({ config: path, ...flags });
    return { code, output: stripTerminalCodes(write.mock.calls.map(([text]) => text).join("")) };
  } finally {
    write.mockRestore();
  }
}

test("each destination gets a marked test, whatever its filters", async () => {
  const [hook, slack] = [await startReceiver(), await startSlack()];
  const { code, output } = await run({
    notifications: [
      { name: "ops", url: hook.url, secret: SECRET, events: ["process.*"] },
      { name: "chat", type: "slack", url: slack.url },
    ],
  });
  expect(code).toBe(0);
  expect(output).toMatch(/sent +ops +webhook +it answered 200\n +sent +chat +slack[\s\S]*2 of 2 destinations/);
  expect(new Webhook(SECRET).verify(hook.requests[0].body, hook.requests[0].headers).type).toBe("telltale.test");
  expect(slack.posted[0].text).toMatch(/^Test from Telltale/);
});

test("a failure gives 1, with the answer and without the URL", async () => {
  const { url } = await startReceiver(({ path }) => (path === "/" ? 200 : 403));
  const { code, output } = await run({ notifications: [{ url }, { url: `${url}/hunter2` }] });
  expect(code).toBe(1);
  expect(output).toMatch(/failed .*it answered 403[\s\S]*1 of 2/);
  expect(output).not.toContain("hunter2");
});

test.each([
  [{}, ["/billing", "/escalation", "/shared"]],
  [{ agent: "billing" }, ["/billing", "/escalation"]],
  [{ destination: "team" }, ["/shared"]],
])("with %j it tests %j", async (flags, paths) => {
  const { url, requests } = await startReceiver();
  const config = {
    notifications: [{ name: "team", url: `${url}/shared` }],
    health: { escalation: { webhookUrl: `${url}/escalation` } },
    agents: { billing: { notifications: [{ url: `${url}/billing` }] }, orders: { expectEvery: "1h" } },
  };
  await run(config, flags);
  expect(requests.map(({ path }) => path).sort()).toEqual(paths);
});

test("nothing to test, and a misspelt name, are the user's to mend", async () => {
  const { url } = await startReceiver();
  await expect(run({})).rejects.toThrow(UsageError);
  await expect(run({ notifications: [{ name: "team", url }] }, { destination: "taem" })).rejects.toThrow(/is "team"/);
});

test("it signs with each secret of a list, and warns of a short one without showing it", async () => {
  const { url, requests } = await startReceiver();
  const secret = [SECRET, `whsec_${btoa("only 15 bytes..")}`];
  const stderr = vi.spyOn(process.stderr, "write").mockReturnValue(true);
  onTestFinished(() => stderr.mockRestore());
  await run({
    health: { escalation: { webhookUrl: url, secret } },
    healthScorecard: { alerts: { webhooks: [{ url, secret }] } },
  });
  const told = stderr.mock.calls.join("");
  expect(told).toContain("warning: health.escalation.secret.1 has 15 bytes");
  expect(told).not.toContain(secret[1].slice(6));
  const verified = requests.flatMap(({ body, headers }) =>
    secret.map((each) => new Webhook(each).verify(body, headers).type),
  );
  expect(verified).toEqual(Array(4).fill("telltale.test"));
});
