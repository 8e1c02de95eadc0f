import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { allDialects } from "../../src/guard/hooks/dialects.js";
import { hookCommand } from "../../src/guard/hooks/install/hook-command.js";
import { withHooks } from "../../src/guard/hooks/install/install.js";
import { block } from "../docs/pages.js";
import { FAKE_KEY } from "../fake-secrets.js";
import { CLIENTS, PAYLOADS, sessionOf } from "../hook-clients.js";
import { serve } from "../serve.js";
import { BIN, folderWith } from "./telltale.js";

const dialects = await allDialects();
const dialectOf = (name: string) => dialects.find(({ client }) => client === name);

const saying = (text: string) => expect.stringContaining(text);
const trouble = (status: string, message: string, fix = "") => ({ status, message: saying(message), fix: saying(fix) });

/** A client's settings as `init` writes them, with other paths or keys if given. */
function settingsOf(client: string, { node = process.execPath, script = BIN, more = {} } = {}) {
  const commandFor = (event: string) => hookCommand(client, node, script, "linux", event);
  return { ...JSON.parse(withHooks("{}", dialectOf(client), commandFor)), ...more };
}

/** Codex's record that the hooks in a project are trusted. */
function trustIn(cwd: string): string {
  return dialectOf("codex")
    .settings.events.map((event) => event.replace(/\B[A-Z]/g, "_$&").toLowerCase())
    .map((label) => `[hooks.state."${cwd}/.codex/hooks.json:${label}:0:0"]\ntrusted_hash = "sha256:1"\n`)
    .join("");
}

/** A repository and a home. The commands do not block, so that a server in this process can answer them. */
function project(files = {}, homeFiles = {}) {
  const [cwd, home] = [folderWith({ ".git/HEAD": "", ...files }), folderWith(homeFiles)];
  const run = (args: string[], { env = {}, input = "", folder = cwd } = {}) =>
    new Promise<{ status: number; stdout: string }>((resolve) => {
      const options = { cwd: folder, env: { HOME: home, ...env } };
      const child = execFile(process.execPath, [BIN, ...args], options, (_, stdout) =>
        resolve({ status: child.exitCode, stdout }),
      );
      child.stdin.end(input);
    });
  const write = (path: string, text: string) => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  };
  const fire = (client: string, env = {}, folder = cwd) =>
    run(["hook", client], {
      env,
      input: JSON.stringify({ session_id: "s1", cwd: folder, ...PAYLOADS[client].prompt("Go") }),
    });
  const doctor = async (args: string[] = [], options = {}) => {
    const { status, stdout } = await run(["doctor", ...args, "--format", "json"], options);
    const { clients, shared, log } = JSON.parse(stdout);
    const checks = [...clients.flatMap(({ checks }) => checks), ...shared];
    const troubles = checks.filter(({ status }) => status === "problem" || status === "warning");
    return { status, checks, troubles, log, stdout };
  };
  return { cwd, home, run, write, fire, doctor };
}

/** A project whose hooks for Claude Code are installed. */
const installed = (options = {}, files = {}, homeFiles = {}) =>
  project({ ".claude/settings.json": settingsOf("claude-code", options), ...files }, homeFiles);

test("without hooks nothing is broken, unless the client is named, and nothing is written", async () => {
  const { doctor, home } = project();
  expect(await doctor()).toMatchObject({ status: 0, troubles: [] });
  expect(await doctor(["codex"])).toMatchObject({
    status: 1,
    troubles: [trouble("problem", "No hooks", "init codex")],
  });
  expect(readdirSync(home)).toEqual([]);
});

test.each(CLIENTS)("the hooks of %s are healthy once they have fired in this project", async (client) => {
  const { cwd, home, run, write, fire, doctor } = project({ "src/cart.ts": "" });
  await run(["init", client]);
  write(join(home, ".codex/config.toml"), trustIn(cwd));
  await fire(client, {}, folderWith({ ".git/HEAD": "" }));
  expect(await doctor()).toMatchObject({ status: 0, troubles: [trouble("warning", "Not in this project", "Start")] });
  symlinkSync(cwd, join(home, "link"));
  await fire(client, {}, join(home, "link"));
  const { status, troubles, checks } = await doctor([client], { folder: join(cwd, "src") });
  expect([status, troubles]).toEqual([0, []]);
  expect(checks).toContainEqual({ topic: "fired", status: "ok", message: expect.stringMatching(/^Last \w+ ago/) });
});

test("it prints what its page shows", async () => {
  const { cwd, run, fire } = installed();
  await fire("claude-code");
  const { stdout } = await run(["doctor"]);
  expect(stdout.replaceAll(cwd, "/home/ada/shop").replace(/\w+ ago/, "4m ago")).toContain(block("doctor text 1"));
});

describe("the settings", () => {
  const { Stop, ...withoutStop } = settingsOf("claude-code").hooks;
  test("with a matcher that leaves tools out are warned of", async () => {
    const matched = (event, matcher) => ({ [event]: [{ ...withoutStop[event][0], matcher }] });
    const hooks = { Stop, ...withoutStop, ...matched("PreToolUse", "Bash"), ...matched("PostToolUse", "*") };
    const { fire, doctor } = installed({ more: { hooks } });
    await fire("claude-code");
    const { troubles } = await doctor();
    expect(troubles).toMatchObject([trouble("warning", 'PreToolUse runs only for "Bash"', 'Remove its "matcher".')]);
  });

  test.each([
    ["a Node that has moved", { node: "/old node/node" }, "Node is no longer at /old node/node"],
    ["a Telltale that has moved", { script: "/old/telltale.cjs" }, "Telltale is no longer at /old/telltale.cjs"],
    ["an event without a hook", { more: { hooks: withoutStop } }, "No hook for Stop."],
  ])("with %s are mended by the fix that is named", async (_, options, message) => {
    const { run, fire, doctor } = installed(options);
    await fire("claude-code");
    expect(await doctor()).toMatchObject({
      status: 1,
      troubles: [trouble("problem", message, "Run: telltale init claude-code")],
    });
    await run(["init", "claude-code"]);
    expect(await doctor()).toMatchObject({ status: 0, troubles: [] });
  });

  test("with an earlier version's command get a warning", async () => {
    const earlier = withHooks(
      "{}",
      dialectOf("claude-code"),
      () => `${process.execPath} ${BIN} hook claude-code || exit 1`,
    );
    const { fire, doctor } = project({ ".claude/settings.local.json": earlier });
    await fire("claude-code");
    expect(await doctor()).toMatchObject({
      status: 0,
      troubles: [trouble("warning", "earlier version", "claude-code --local")],
    });
  });

  test("of the user count, and double the hook only with another command", async () => {
    const users = (options = {}) => ({ ".claude/settings.json": settingsOf("claude-code", options) });
    const [alone, same, other] = [
      project({}, users()),
      installed({}, {}, users()),
      installed({}, {}, users({ node: "/bin/sh" })),
    ];
    for (const { fire } of [alone, same, other]) await fire("claude-code");
    expect([(await alone.doctor(["claude-code"])).troubles, (await same.doctor()).troubles]).toEqual([[], []]);
    expect((await other.doctor()).troubles).toMatchObject([trouble("problem", "more than once", other.home)]);
  });

  const geminiCommand = hookCommand("gemini-cli", process.execPath, BIN, "linux");
  test.each([
    ["claude-code", ".claude/settings.json", { disableAllHooks: true }, "disableAllHooks"],
    ["codex", ".codex/config.toml", "[features]\nhooks = false # for now", "features.hooks"],
    ["gemini-cli", ".gemini/settings.json", '// Mine\n{"hooksConfig": {"enabled": false}}', "hooksConfig.enabled"],
    ["gemini-cli", ".gemini/settings.json", { hooksConfig: { disabled: [geminiCommand] } }, "hooksConfig.disabled"],
  ])("of %s can switch the hooks off in %s", async (client, file, content, key) => {
    const { doctor } = project({ [dialectOf(client).settings.file]: settingsOf(client) }, { [file]: content });
    const { status, troubles } = await doctor();
    expect([status, troubles[0]]).toMatchObject([1, trouble("problem", key)]);
  });

  test("of the project outrank the user's switch", async () => {
    const { doctor } = installed(
      { more: { disableAllHooks: false } },
      {},
      { ".claude/settings.json": { disableAllHooks: true } },
    );
    expect((await doctor()).status).toBe(0);
  });

  test("that do not parse are a problem if they hold the hooks, and show nothing of their text", async () => {
    const { doctor } = project({
      ".claude/settings.json": `${JSON.stringify(settingsOf("claude-code"))},`,
      ".codex/config.toml": 'model = "large"\npassphrase = open sesame',
    });
    const { status, troubles, stdout } = await doctor();
    expect([status, troubles]).toMatchObject([
      1,
      [trouble("problem", "not JSON at line 1"), trouble("warning", "line 2")],
    ]);
    expect(stdout).not.toContain("sesame");
  });
});

test("Codex's hooks are a problem until they are trusted, and suspect after a change", async () => {
  const { cwd, write, fire, doctor } = project({ ".codex/hooks.json": settingsOf("codex") });
  const env = { CODEX_HOME: folderWith() };
  const troubles = async () => (await doctor([], { env })).troubles;
  const [config, hooks] = [join(env.CODEX_HOME, "config.toml"), join(cwd, ".codex/hooks.json")];
  expect(await troubles()).toMatchObject([trouble("problem", "Not trusted", "/hooks")]);
  write(config, trustIn(cwd));
  await fire("codex");
  expect(await troubles()).toEqual([]);
  write(config, `${trustIn(cwd)}enabled = false\n`);
  expect(await troubles()).toMatchObject([trouble("problem", "Switched off", "/hooks")]);
  write(config, trustIn(cwd));
  write(hooks, readFileSync(hooks, "utf8"));
  expect(await troubles()).toMatchObject([trouble("warning", "Not since the hooks were changed", "/hooks")]);
});

test.each([
  [`\ufeff${JSON.stringify(settingsOf("codex"))}`, "byte order mark"],
  [settingsOf("codex", { more: { $schema: "hooks.schema.json" } }), '"$schema"'],
])("a hooks.json that Codex would ignore is a problem (%#)", async (content, cause) => {
  const { troubles } = await project({ ".codex/hooks.json": content }).doctor();
  expect(troubles[0]).toMatchObject(trouble("problem", cause));
});

describe("the server", () => {
  const token = "an-ingest-token-for-tests";
  const guarded = () => serve({ server: { tokens: { ingest: token, admin: "an-admin-token-for-tests" } } });

  test("is tried from the shell, which stores nothing", async () => {
    const { url, request } = await guarded();
    const { doctor } = project();
    const good = await doctor([], { env: { TELLTALE_URL: url, TELLTALE_TOKEN: token } });
    expect([good.status, good.checks.at(-1)]).toMatchObject([0, { status: "ok", message: saying(url) }]);
    const bad = await doctor([], { env: { TELLTALE_URL: url, TELLTALE_TOKEN: "a-wrong-token" } });
    expect(bad).toMatchObject({
      status: 1,
      troubles: [trouble("problem", "does not know the token", "TELLTALE_TOKEN")],
    });
    const { body } = await request("GET", "/api/v1/runs", undefined, {
      authorization: "Bearer an-admin-token-for-tests",
    });
    expect(body.items).toEqual([]);
  });

  test("is judged by what the hook met, whatever the shell has", async () => {
    const { url } = await guarded();
    const env = { TELLTALE_URL: url, TELLTALE_TOKEN: token };
    const { fire, doctor } = installed();
    const troublesAfter = async (hooksEnv: object) => {
      await fire("claude-code", hooksEnv);
      return (await doctor([], { env: { ...env, TELLTALE_HOME: folderWith() } })).troubles;
    };
    expect(await troublesAfter({})).toMatchObject([trouble("problem", "the hook had none", "environment")]);
    expect(await troublesAfter({ TELLTALE_URL: url })).toMatchObject([
      trouble("problem", "needs a token", "TELLTALE_TOKEN"),
    ]);
    expect(await troublesAfter({ TELLTALE_URL: (await serve()).url })).toMatchObject([
      trouble("warning", "another server"),
    ]);
    expect(await troublesAfter(env)).toEqual([]);
  });

  test("with a password in its URL is refused, and the password is not shown", async () => {
    const env = { TELLTALE_URL: (await serve()).url.replace("//", "//ada:sesame@") };
    const { fire, doctor } = installed();
    await fire("claude-code", env);
    const { troubles, stdout } = await doctor([], { env });
    expect(troubles).toMatchObject([trouble("problem", "no password"), trouble("problem", "no password")]);
    expect(stdout).not.toContain("sesame");
  });
});

test("a broken config is a problem until it is mended, and its fault stays in the log", async () => {
  const { cwd, write, fire, doctor } = installed({}, { "telltale.yaml": "guard:\n  mdoe: nudge" });
  await fire("claude-code");
  expect((await doctor()).troubles).toMatchObject([
    trouble("problem", "only observes"),
    trouble("problem", "telltale.yaml:2"),
  ]);
  write(join(cwd, "telltale.yaml"), "guard:\n  mode: nudge");
  expect(await doctor()).toMatchObject({ status: 0, log: [{ topic: "fault", message: saying("mdoe") }] });
});

test("a short signing secret is a warning, and is not shown", async () => {
  const secret = btoa("only 15 bytes..");
  const { doctor } = project({
    "telltale.yaml": `notifications:\n  - url: https://example.com\n    secret: ${secret}`,
  });
  const { troubles } = await doctor();
  expect(troubles).toContainEqual({ topic: "config", status: "warning", message: saying("secret has 15 bytes") });
  expect(JSON.stringify(troubles)).not.toContain(secret);
});

test("a folder for data that cannot be made is a problem", async () => {
  const { cwd, doctor } = project({ data: "" });
  const { troubles } = await doctor([], { env: { TELLTALE_HOME: join(cwd, "data") } });
  expect(troubles).toMatchObject([trouble("problem", "is a file", "TELLTALE_HOME")]);
});

test("a stop is shown, with the agent's text made harmless", async () => {
  const session = sessionOf("claude-code");
  for (let count = 0; count < 7; count++) await session.run(`login \u202e ${FAKE_KEY}`, "north.txt");
  const { stdout } = await project().run(["doctor"], { env: { TELLTALE_HOME: session.home } });
  expect(stdout).toMatch(/stop .* ago: claude-code\/.*login/);
  expect(stdout).not.toMatch(new RegExp(`\u202e|${FAKE_KEY}`));
});
