import { traceName } from "../../readers/input/file-names.js";
import type { FoundFile } from "../../readers/input/find-files.js";
import { connectedGroups } from "./connected.js";
import { bytesIn } from "./plan.js";
import type { ScanTask, TaskOptions, TaskResult } from "./scan-task.js";

interface PlannedTask {
  files: FoundFile[];
  done?: { takenNames: string[]; result: TaskResult };
}

/**
 * Scans the tasks of a plan, and gives their results in its order, whichever finishes first. Each task is scanned as
 * if it had nothing to do with the others. Where the results show otherwise, the tasks concerned are scanned again.
 */
export async function runTasks(
  files: readonly FoundFile[],
  plan: readonly FoundFile[][],
  options: TaskOptions,
  run: (task: ScanTask) => Promise<TaskResult>,
): Promise<TaskResult[]> {
  const positions = new Map(files.map((file, index) => [file, index]));
  const byPosition = (one: FoundFile, other: FoundFile): number =>
    (positions.get(one) ?? 0) - (positions.get(other) ?? 0);
  let tasks: PlannedTask[] = plan.map((planned) => ({ files: planned }));
  // Until the files have been read, any of them may give its name to an agent.
  let owners = ownersOfNames(files);
  for (;;) {
    const due = tasks.filter((task) => !isValid(task, owners));
    if (due.length === 0) return tasks.flatMap(({ done }) => done?.result ?? []);
    // The largest go first, so that the threads finish together.
    due.sort((one, other) => bytesIn(other.files) - bytesIn(one.files));
    await Promise.all(
      due.map(async (task) => {
        const takenNames = namesTakenFrom(task, owners);
        task.done = { takenNames, result: await run({ files: task.files.toSorted(byPosition), options, takenNames }) };
      }),
    );
    const unnamed = new Set(tasks.flatMap(({ done }) => done?.result.unnamedFiles.map(({ path }) => path) ?? []));
    owners = ownersOfNames(files.filter(({ path }) => unnamed.has(path)));
    tasks = joinRelated(tasks);
  }
}

/** Of the files that have the same name, the first gives it to its agent. */
function ownersOfNames(files: readonly FoundFile[]): Map<string, FoundFile> {
  return new Map(files.toReversed().map((file) => [traceName(file.path), file]));
}

function namesTakenFrom(task: PlannedTask, owners: ReadonlyMap<string, FoundFile>): string[] {
  const own = new Set(task.files);
  return task.files
    .map(({ path }) => traceName(path))
    .filter((name) => {
      const owner = owners.get(name);
      return owner !== undefined && !own.has(owner);
    });
}

/** Whether the task has been scanned, and was rightly told which of the names that it needed were taken. */
function isValid(task: PlannedTask, owners: ReadonlyMap<string, FoundFile>): boolean {
  if (task.done === undefined) return false;
  const [told, taken] = [new Set(task.done.takenNames), new Set(namesTakenFrom(task, owners))];
  return task.done.result.unnamedFiles.every(({ name }) => told.has(name) === taken.has(name));
}

/** Tasks that share a key become one, which has yet to be scanned. */
function joinRelated(tasks: readonly PlannedTask[]): PlannedTask[] {
  const keysOf = ({ done }: PlannedTask): Float64Array => done?.result.keys ?? new Float64Array();
  const shared = repeatedIn(tasks.map(keysOf));
  return connectedGroups(tasks, (task) => keysOf(task).filter((key) => shared.has(key))).flatMap((group) =>
    group.length === 1 ? group : [{ files: group.flatMap(({ files }) => files) }],
  );
}

/** The numbers are sorted, because a map of them all would take ten times the memory. */
function repeatedIn(lists: readonly Float64Array[]): Set<number> {
  const all = new Float64Array(lists.reduce((sum, { length }) => sum + length, 0));
  let end = 0;
  for (const list of lists) {
    all.set(list, end);
    end += list.length;
  }
  all.sort();
  return new Set(all.filter((key, index) => key === all[index - 1]));
}
