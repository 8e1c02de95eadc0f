import { execFile, spawnSync } from "node:child_process";
import { existsSync, lstatSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { type Client, denialIn, PAYLOADS } from "../hook-clients.js";
import { BIN, folderWith, ROOT, telltale } from "./telltale.js";

const RECORDED = join(ROOT, "..", "shared", "samples", "hooks");
const envOf = (home: string) => ({ HOME: home, TELLTALE_HOME: join(home, "data") });

function hook(client: Client, payload: object, home: string): Promise<object> {
  return new Promise((resolve, reject) => {
    const child = execFile(process.execPath, [BIN, "hook", client], { env: envOf(home) }, (error, stdout) =>
      error ? reject(error) : resolve(JSON.parse(stdout)),
    );
    child.stdin.end(JSON.stringify({ session_id: "s1", ...payload, cwd: home }));
  });
}

describe("telltale hook", () => {
  test("loses no call among parallel processes", async () => {
    const home = folderWith({ "telltale.yaml": "budget: { maxToolCallsPerRun: 5 }" });
    const { prompt, before } = PAYLOADS.codex;
    await hook("codex", prompt("Count"), home);
    const call = (id: number) =>
      hook("codex", before({ id: `c${id}`, tool: "Bash", args: { command: `ls ${id}` } }), home);
    const answers = await Promise.all([1, 2, 3, 4, 5, 6].map(call));
    expect(answers.filter((answer) => denialIn("codex", answer))).toHaveLength(1);
  });

  test.each([[[]], [["cursor"]], [["codex", "--fast"]], [["codex"]]])("with %j and no payload exits with 0", (args) => {
    const { status, stdout, stderr } = telltale(["hook", ...args], { env: envOf(folderWith()), input: "" });
    expect({ status, output: JSON.parse(stdout) }).toEqual({
      status: 0,
      output: { systemMessage: expect.any(String) },
    });
    expect(stderr).toMatch(/^telltale hook: .*\n$/);
  });

  test("lets the agent go on if its home cannot be made", () => {
    const input = JSON.stringify({ session_id: "s1", ...PAYLOADS.codex.prompt("Go") });
    const { status, stdout } = telltale(["hook", "codex"], { env: envOf(folderWith({ data: "" })), input });
    expect([status, JSON.parse(stdout)]).toEqual([0, { systemMessage: expect.stringContaining("set TELLTALE_HOME") }]);
  });

  test("takes a variable that Gemini CLI could not fill in for unset", () => {
    const home = folderWith();
    const env = Object.fromEntries(["TELLTALE_URL", "TELLTALE_HOME"].map((name) => [name, `\${${name}}`]));
    const input = JSON.stringify({ session_id: "s1", ...PAYLOADS["gemini-cli"].prompt("Go") });
    const { stdout } = telltale(["hook", "gemini-cli"], { cwd: home, env: { ...env, HOME: home }, input });
    expect(stdout).toBe("{}\n");
    expect(readdirSync(home).join()).not.toContain("TELLTALE_HOME");
  });

  test.each(existsSync(RECORDED) ? readdirSync(RECORDED) : [])(
    "nudges only a loop in the recorded %s",
    async (name) => {
      const client = { claude: "claude-code", codex: "codex", gemini: "gemini-cli" }[name.split("-")[0]];
      const home = folderWith();
      const answers = [];
      for (const line of readFileSync(join(RECORDED, name), "utf8").trim().split("\n")) {
        answers.push(await hook(client, { ...JSON.parse(line), transcript_path: undefined }, home));
      }
      const nudge = {
        hookSpecificOutput: { hookEventName: expect.any(String), additionalContext: expect.stringContaining("cat") },
      };
      expect(answers.filter((each) => Object.keys(each).length > 0)).toEqual(
        name.includes("loop") ? [nudge, nudge] : [],
      );
    },
  );
});

describe("telltale init", () => {
  const init = (cwd: string, ...args: string[]) => telltale(["init", ...args], { cwd, env: envOf(folderWith()) });

  test.each([
    ["claude-code", ".claude/settings.json", "PreToolUse", 10, "/hooks"],
    ["codex", ".codex/hooks.json", "PreToolUse", 10, "trust"],
    ["gemini-cli", ".gemini/settings.json", "BeforeTool", 10_000, "trust"],
  ])("for %s writes a command that runs, once, and can undo it", (client, file, event, timeout, advice) => {
    const cwd = folderWith();
    expect(init(cwd, client, "--dry-run").stdout).toContain(`+    "${event}": [`);
    expect(readdirSync(cwd)).toEqual([]);
    expect(init(cwd, client)).toMatchObject({ status: 0, stdout: expect.stringContaining(advice) });
    const [handler] = JSON.parse(readFileSync(join(cwd, file), "utf8")).hooks[event][0].hooks;
    expect(handler.timeout).toBe(timeout);
    const input = JSON.stringify({ session_id: "s1", cwd, ...PAYLOADS[client].prompt("Go") });
    const options = { shell: true, cwd, input, env: { ...envOf(cwd), PATH: cwd }, encoding: "utf8" };
    expect(spawnSync(handler.command, options)).toMatchObject({ status: 0, stdout: "{}\n" });
    expect(init(cwd, client).stdout).toContain("already");
    init(cwd, client, "--undo");
    expect(existsSync(join(cwd, file))).toBe(false);
  });

  test("keeps a BOM, a link and the file's mode", () => {
    const text = '\ufeff{\r\n\t"model": "large"\r\n}\r\n';
    const cwd = folderWith({ "mine.json": text });
    const [real, link] = [join(cwd, "mine.json"), join(cwd, ".claude/settings.local.json")];
    const { mode } = statSync(real);
    mkdirSync(join(cwd, ".claude"));
    symlinkSync(real, link);
    init(cwd, "claude-code", "--local");
    expect(readFileSync(real, "utf8")).toMatch(/^\ufeff\{\r\n\t"model": "large",\r\n\t"hooks"/);
    init(cwd, "claude-code", "--local", "--undo");
    expect([readFileSync(real, "utf8"), statSync(real).mode, lstatSync(link).isSymbolicLink()]).toEqual([
      text,
      mode,
      true,
    ]);
  });

  test("leaves a file that does not parse untouched", () => {
    const cwd = folderWith({ ".codex/hooks.json": '{"hooks": ' });
    expect(init(cwd, "codex")).toMatchObject({ status: 2, stderr: expect.stringContaining("hooks.json was left") });
    expect(readFileSync(join(cwd, ".codex/hooks.json"), "utf8")).toBe('{"hooks": ');
  });
});

test("hook --help gives the help, and is not taken for a hook", () => {
  expect(telltale(["hook", "--help"]).stdout).toContain("Examples:\n  telltale hook claude-code");
});

test("the example climbs the ladder", () => {
  const example = join(ROOT, "examples", "coding-agent-hook.mjs");
  const { stdout } = spawnSync(process.execPath, [example], { env: envOf(folderWith()), encoding: "utf8" });
  expect(stdout.match(/^\d\. \w+/gm).join(" ")).toBe(
    "1. ran 2. nudged 3. nudged 4. nudged 5. denied 6. denied 7. stopped",
  );
});
