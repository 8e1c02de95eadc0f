const tasks = new Set<() => void>();
let isListening = false;

/**
 * Runs the task once when the process has nothing left to do, in runtimes that have `beforeExit`. Until then, or until
 * `cancelBeforeExit`, the task and what it refers to stay in memory.
 */
export function runBeforeExit(task: () => void): void {
  tasks.add(task);
  if (isListening) return;
  isListening = true;
  try {
    globalThis.process?.on("beforeExit", runTasks);
  } catch {
    // An edge runtime may have a stub `process` that throws. There the application must flush by itself.
  }
}

export function cancelBeforeExit(task: () => void): void {
  tasks.delete(task);
}

function runTasks(): void {
  const due = [...tasks];
  tasks.clear();
  for (const task of due) task();
}
