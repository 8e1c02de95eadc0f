// The blocks that show what a command prints.
import { expect, test } from "vitest";
import { startReceiver } from "../../receivers.js";
import { block } from "../pages.js";
import { openTerminal } from "./terminal.js";
import { THRICE } from "./trace-files.js";

test("notify test prints what the page shows, for the page's config", async () => {
  const { url } = await startReceiver(({ path }) => (path === "/telltale" ? 401 : 200));
  const { run } = openTerminal({
    files: { "telltale.yaml": block("notifications yaml 1").replace(/https?:\/\/[^/\s]+/g, url) },
    env: { SLACK_WEBHOOK_URL: url, WEBHOOK_SECRET: `whsec_${"a".repeat(32)}` },
  });
  const [, line, shown] = /^\$ (.*?)\n(.*)/s.exec(block("notifications console 1"));
  expect((await run(line, { status: 1 })).stdout).toBe(shown);
});

test("backtest suggests the config that is shown, and compares it as shown", async () => {
  const { run } = openTerminal({
    files: {
      "runs/thrice.jsonl": THRICE,
      "new.yaml": block("tuning yaml 1"),
      "labels.csv": "file,outcome\nruns/thrice.jsonl,success\n",
    },
  });
  const [suggested, compared] = await Promise.all(
    ["--suggest", "--against new.yaml"].map((flags) => run(`telltale backtest runs --labels labels.csv ${flags}`)),
  );
  expect(suggested.stdout).toContain(block("tuning yaml 1"));
  expect(compared.stdout).toContain(block("tuning text 1"));
});

test("a misspelt key in the first manifest gives the error that is shown", async () => {
  const { run } = openTerminal({
    files: { "inbox.agent": block("manifests yaml 1").replace("runTimeout", "runTimout") },
  });
  expect((await run("telltale serve inbox.agent", { status: 2 })).stderr).toContain(block("manifests text 1"));
});
