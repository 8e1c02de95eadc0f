import { cpSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { folderWith, ROOT } from "../e2e/telltale.js";
import { describeWithPostgres, freePort, startProgram } from "../programs.js";
import { add, install, MANIFEST, pack, repository, run } from "./project.js";

const folder = realpathSync(mkdtempSync(join(tmpdir(), "telltale-install-")));
const PROJECTS = { "npm pack": join(folder, "from-pack"), "a git URL": join(folder, "from-git") };
const SUBPATHS = Object.keys(MANIFEST.exports)
  .filter((subpath) => !subpath.endsWith(".json"))
  .map((subpath) => MANIFEST.name + subpath.slice(1));
const OWN_SQLITE = join(ROOT, "node_modules", "better-sqlite3");
let tarball: string;

beforeAll(async () => {
  tarball = await pack(folder);
  await Promise.all([install(PROJECTS["npm pack"], tarball), install(PROJECTS["a git URL"], await repository(folder))]);
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

test("publint has no warning", async () => {
  const { status, stdout } = await run(ROOT, [join(ROOT, "node_modules/.bin/publint"), "run", tarball, "--strict"]);
  expect(status, stdout).toBe(0);
});

describe.each(Object.entries(PROJECTS))("installed from %s", (_, project) => {
  const bin = join(project, "node_modules", ".bin", "telltale");
  const sqlite = join(project, "node_modules", "better-sqlite3");
  const inProject = (command: string[], input?: string) =>
    run(project, command, { PATH: dirname(process.execPath), HOME: project }, input);

  async function namesIn(subpaths: string[]): Promise<string[][]> {
    const program = `const modules = await Promise.all(${JSON.stringify(subpaths)}.map((id) => import(id)));
      console.log(JSON.stringify(modules.map(Object.keys)));`;
    const { stdout, stderr } = await inProject(["node", "--input-type=module"], program);
    expect(stderr).toBe("");
    return JSON.parse(stdout);
  }

  async function expectDashboard(database: string): Promise<void> {
    const port = await freePort();
    const url = `http://127.0.0.1:${port}/`;
    await startProgram(bin, ["serve", "--port", String(port), "--database", database], url);
    const page = await (await fetch(url)).text();
    const assets = [...page.matchAll(/"(assets\/.*?)"/g)].map(([, path]) => path);
    expect(assets.join()).toMatch(/\.css.*\.js/);
    for (const path of [...assets, "api/v1/agents"]) expect((await fetch(url + path)).status, path).toBe(200);
  }

  describe("without SQLite", () => {
    // From Node 22 on, the package brings its binaries and so survives the lack of a compiler.
    beforeAll(() => rmSync(sqlite, { recursive: true, force: true }));

    test("the command scans, with a config", async () => {
      const config = join(folderWith({ "telltale.yaml": "guard:\n  mode: observe\n" }), "telltale.yaml");
      const { status, stdout } = await inProject([bin, "scan", join(ROOT, "examples", "traces"), "--config", config]);
      expect(stdout).toContain("high  false_success");
      expect(status).toBe(1);
    });

    test("the hook nudges", async () => {
      const cwd = folderWith({ "telltale.yaml": "guard:\n  mode: nudge\n" });
      const use = { session_id: "session", cwd, tool_name: "Read", tool_input: { file_path: "notes.md" } };
      let answers = "";
      for (const tool_use_id of ["a", "b", "c"]) {
        for (const hook_event_name of ["PreToolUse", "PostToolUse"]) {
          const payload = JSON.stringify({ ...use, hook_event_name, tool_use_id, tool_response: "the same" });
          answers += (await inProject([bin, "hook", "claude-code"], payload)).stdout;
        }
      }
      expect(answers).toContain("3 times in a row");
    });

    test("every subpath imports, and only LangChain's needs its framework", async () => {
      const names = await namesIn(SUBPATHS.filter((subpath) => !subpath.endsWith("/langchain")));
      expect(names.flat()).toEqual(expect.arrayContaining(["HealthMonitor", "guard", "AgentRuntime", "startServer"]));
    });

    test("serve says what to install", async () => {
      const { status, stderr } = await inProject([bin, "serve", "--port", "0"]);
      expect(stderr).toMatch(/^error: .*npm install better-sqlite3@1[23]/);
      expect(status).toBe(2);
    });

    describeWithPostgres("but with PostgreSQL", (postgres) => {
      test("serve shows the dashboard", () => expectDashboard(postgres.newStoreUrl()));
    });
  });

  test("serve says how to build a SQLite package that lacks its binary", async () => {
    rmSync(sqlite, { recursive: true, force: true });
    for (const part of ["package.json", "lib"]) cpSync(join(OWN_SQLITE, part), join(sqlite, part), { recursive: true });
    const { status, stderr } = await inProject([bin, "serve", "--port", "0"]);
    expect(stderr).toMatch(/^error: .*npm rebuild better-sqlite3/);
    expect(status).toBe(2);
  });

  test("serve shows the dashboard, with the SQLite binary that the checkout has already built", async () => {
    rmSync(sqlite, { recursive: true, force: true });
    symlinkSync(OWN_SQLITE, sqlite);
    await expectDashboard(join(project, "telltale.db"));
  });

  describe("with Node's types and LangChain", () => {
    beforeAll(async () => {
      // npm would write through a link to the checkout.
      rmSync(sqlite, { recursive: true, force: true });
      const wanted = ["@types/node", "@langchain/core"].map((name) => `${name}@${MANIFEST.devDependencies[name]}`);
      await add(project, "--omit=optional", ...wanted);
      const lines = (await namesIn(SUBPATHS)).flatMap((names, index) => [
        `import * as module${index} from "${SUBPATHS[index]}";`,
        // A value of type `any` would be accepted, and tsc would then complain of the comment.
        ...names.map((name) => `// @ts-expect-error\nmodule${index}.${name}.noSuchField;\nmodule${index}.${name};`),
      ]);
      writeFileSync(join(project, "main.ts"), lines.join("\n"));
    });

    test.each([
      ["nodenext", "nodenext"],
      ["bundler", "esnext"],
    ])("every export has its type, under %s resolution", async (moduleResolution, module) => {
      const compilerOptions = { module, moduleResolution, strict: true, noEmit: true, types: ["node"] };
      writeFileSync(join(project, "tsconfig.json"), JSON.stringify({ compilerOptions, files: ["main.ts"] }));
      const { status, stdout, stderr } = await inProject([join(ROOT, "node_modules", ".bin", "tsc")]);
      expect(stdout + stderr).toBe("");
      expect(status).toBe(0);
    });
  });
});
