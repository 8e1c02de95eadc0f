import type { CheckKind } from "../events/event.js";
import { wordSet } from "./words.js";

const TEST_RUNNERS = wordSet(
  "pytest py.test unittest nose2 nosetests tox nox jest vitest mocha ava tap jasmine rspec phpunit ctest prove bats",
);
const LINTERS = wordSet("eslint oxlint stylelint flake8 pylint rubocop golangci-lint shellcheck pyflakes");
const TYPE_CHECKERS = wordSet("tsc tsgo vue-tsc mypy pyright");
/** Programs whose first plain arguments name a task. */
const TASK_RUNNERS = wordSet(`
  npm pnpm yarn bun deno make just task rake go cargo mvn mvnw gradle gradlew dotnet swift mix bazel sbt
  playwright ruff biome manage.py setup.py django-admin django rails flutter dart composer`);
const TEST_SCRIPT = /^(?:run[-_]?)?tests?(?:\.\w+)?$/;
const NO_RUN = wordSet("--version --help -h --collect-only --co --listTests --list --no-run --init");

/** Whether a program with these arguments runs tests, a linter or a type checker. */
export function checkKindOf(program: string, args: readonly string[]): CheckKind | undefined {
  const kind = kindOfProgram(program, args);
  return kind && !args.some((arg) => NO_RUN.has(arg)) ? kind : undefined;
}

function kindOfProgram(program: string, args: readonly string[]): CheckKind | undefined {
  if (TEST_RUNNERS.has(program) || (program === "node" && args.includes("--test"))) return "test";
  if (LINTERS.has(program)) return "lint";
  if (TYPE_CHECKERS.has(program)) return "typecheck";
  // A file named test.py is usually a scratch script; its output may still show that it ran tests.
  if (program.startsWith("run") && TEST_SCRIPT.test(program)) return "test";
  if (!TASK_RUNNERS.has(program)) return undefined;
  const tasks = args.filter((arg) => !arg.startsWith("-") && arg !== "run" && arg !== "run-script");
  const takesManyTasks = /^(?:mvn|gradle|make)/.test(program);
  for (const task of takesManyTasks ? tasks : tasks.slice(0, 1)) {
    const kind = kindOfTask(program, task);
    if (kind) return kind;
  }
  return undefined;
}

function kindOfTask(program: string, task: string): CheckKind | undefined {
  if (/^(?:tests?|nextest|verify|spec)(?:$|[:_-])|:test$/.test(task) || TEST_RUNNERS.has(task)) return "test";
  if (/^(?:lint|clippy|vet)(?:$|[:_-])/.test(task) || LINTERS.has(task)) return "lint";
  if (/^(?:type-?check|check-types)(?:$|[:_-])/.test(task) || TYPE_CHECKERS.has(task)) return "typecheck";
  if (task !== "check") return undefined;
  if (program === "cargo") return "typecheck";
  if (program === "ruff" || program === "biome") return "lint";
  return program === "make" || program.startsWith("gradle") ? "test" : undefined;
}
