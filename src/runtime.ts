// Supervised processes: agents that Telltale runs itself.
export type { JournalEntry, ProcessState } from "./client/api.js";
export { AgentRuntime, type RuntimeOptions } from "./runtime/agent-runtime.js";
export type { Handler, ModelTool, ProcessDefinition, Schedule, Trigger } from "./runtime/definition.js";
export type { JournalQuery } from "./runtime/journal.js";
export { loadManifest } from "./runtime/manifest.js";
export type {
  LifecycleEvents,
  ProcessStatus,
  RuntimeEvents,
  RuntimeListener,
  SupervisedProcess,
} from "./runtime/process.js";
export { ProcessError } from "./runtime/process-error.js";
