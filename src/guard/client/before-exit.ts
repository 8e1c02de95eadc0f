const tasks = new Set<() => void>();
let isListening = false;

/**
 * Has the task run once when the process has nothing left to do, in runtimes that tell of that.
 * Until then, or until `cancelBeforeExit`, the task and what it refers to stay in memory.
 */
export function runBeforeExit(task: () => void): void {
  tasks.add(task);
  if (isListening) return;
  isListening = true;
  try {
    globalThis.process?.on("beforeExit", runTasks);
  } catch {
    // An edge runtime may have a `process` that is only for show. There, the application flushes.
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
