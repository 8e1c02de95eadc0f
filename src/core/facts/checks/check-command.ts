import type { CheckKind } from "../../events/event.js";
import { wordSet } from "../text/words.js";

const TEST_RUNNERS = wordSet(
  "pytest py.test unittest nose2 nosetests tox nox jest vitest mocha ava tap jasmine rspec phpunit ctest prove bats gotestsum",
);
const LINTERS = wordSet("eslint oxlint stylelint flake8 pylint rubocop golangci-lint shellcheck pyflakes staticcheck");
const TYPE_CHECKERS = wordSet("tsc tsgo vue-tsc mypy pyright");
/** Programs whose first plain arguments name a task. */
const TASK_RUNNERS = wordSet(`
  npm pnpm yarn bun deno make just task rake go cargo mvn mvnw gradle gradlew dotnet swift mix bazel sbt
  playwright ruff biome manage.py setup.py django-admin django rails flutter dart composer
  mise nx turbo lerna moon poe pdm hatch pixi invoke mage`);
const TEST_SCRIPT = /^(?:run[-_]?)?tests?(?:\.\w+)?$/;
const LINT_SCRIPT = /^(?:run[-_]?)?lint(?:\.sh)?$/;
const NON_LINT_SUBCOMMANDS = wordSet("version help config linters cache fmt");
/** After these programs, `run` is followed by an image, a workflow or plain text, and not by a task. */
const RUNS_NO_TASKS = wordSet("docker podman kubectl gh echo grep rg");
const OPTIONS_WITH_VALUE = wordSet("-C --dir --cwd --prefix --filter --workspace -w workspace -x");
const NO_TASK = /^[-+]|^(?:workspace|run|run-script)$/;
const NO_RUN = wordSet("--version --help -h --collect-only --co --listTests --list --no-run --init");

/** Names of tasks and scripts that commonly run several checks. */
const UMBRELLA = "(?:checks?|ci|verify|validate|qa|e2e|integration|coverage|pre-?(?:commit|push|flight))(?:[:_-]all)?";
const UMBRELLA_TASK = new RegExp(`^${UMBRELLA}$`);
const UMBRELLA_PROGRAM = new RegExp(`^(?:(?:run[-_])?${UMBRELLA}\\.\\w+|pre-commit|lefthook)$`);
/** Gradle and Maven run the tests on their way to these. */
const LIFECYCLE = wordSet("build package install deploy");

/** The checks that a program with these arguments runs. */
export function checkKindsOf(program: string, args: readonly string[]): CheckKind[] {
  const own = kindOfProgram(program, args);
  const found = own ? [own] : tasksOf(program, args).map((task) => kindOfTask(program, task));
  const kinds = found.filter((kind) => kind !== undefined);
  return kinds.length > 0 && args.some((arg) => NO_RUN.has(arg)) ? [] : kinds;
}

/** What a command may check without naming it: `anything`, as `make ci` does, or the `types`, as a build does. */
export type PossibleChecks = "anything" | "types";

/** `gh pr checks` runs nothing, but tells of checks that ran elsewhere. */
export function possibleChecks(program: string, args: readonly string[]): PossibleChecks | undefined {
  if (UMBRELLA_PROGRAM.test(program)) return "anything";
  if (program === "gh") return /^(?:pr checks|run watch)$/.test(`${args[0]} ${args[1]}`) ? "anything" : undefined;
  const tasks = tasksOf(program, args);
  // These two are the package managers' own commands.
  if (tasks.length === 0 || /^(?:npm ci|composer validate)\b/.test(`${program} ${args[0]}`)) return undefined;
  const hasLifecycle = /^(?:mvn|gradle)/.test(program);
  if (tasks.some((task) => UMBRELLA_TASK.test(task) || (hasLifecycle && LIFECYCLE.has(task)))) return "anything";
  return tasks.includes("build") ? "types" : undefined;
}

function kindOfProgram(program: string, args: readonly string[]): CheckKind | undefined {
  if (TEST_RUNNERS.has(program) || (program === "node" && args.includes("--test"))) return "test";
  if (LINTERS.has(program)) return NON_LINT_SUBCOMMANDS.has(args[0] ?? "") ? undefined : "lint";
  if (TYPE_CHECKERS.has(program)) return "typecheck";
  // A file named test.py is usually a scratch script; its output may still show that it ran tests.
  if (program.startsWith("run") && TEST_SCRIPT.test(program)) return "test";
  return LINT_SCRIPT.test(program) ? "lint" : undefined;
}

/** A program that is not known to run tasks still does when it is told to `run` one. */
function tasksOf(program: string, args: readonly string[]): string[] {
  if (!TASK_RUNNERS.has(program)) return args[0] === "run" && !RUNS_NO_TASKS.has(program) ? args.slice(1, 2) : [];
  if (args[0] === "run" && (program === "go" || program === "cargo")) return [];
  const isTask = (arg: string, index: number): boolean =>
    !NO_TASK.test(arg) && !OPTIONS_WITH_VALUE.has(args[index - 1] ?? "");
  if (/^(?:mvn|gradle|make|turbo)/.test(program)) return args.filter(isTask);
  const task = args.find(isTask);
  return task === undefined ? [] : [task];
}

function kindOfTask(program: string, task: string): CheckKind | undefined {
  if (/^(?:tests?|nextest|spec)(?:$|[:_-])|^verify$|(?:^|:)test(?:[A-Z]\w*)?$/.test(task) || TEST_RUNNERS.has(task))
    return "test";
  if (/^(?:lint|clippy|vet)(?:$|[:_-])/.test(task) || LINTERS.has(task)) return "lint";
  if (/^(?:type-?check|check-types)(?:$|[:_-])/.test(task) || TYPE_CHECKERS.has(task)) return "typecheck";
  if (task !== "check") return undefined;
  if (program === "cargo") return "typecheck";
  if (program === "ruff" || program === "biome") return "lint";
  return program === "make" || program.startsWith("gradle") ? "test" : undefined;
}
