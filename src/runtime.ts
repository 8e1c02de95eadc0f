// Supervised processes: agents that Telltale runs itself.
export { AgentRuntime, type RuntimeOptions } from "./runtime/agent-runtime.js";
export type { Handler, ModelTool, ProcessDefinition, RestartPolicy, Schedule, Trigger } from "./runtime/definition.js";
export { loadManifest } from "./runtime/manifest.js";
export type {
  ProcessStatus,
  RuntimeEvents,
  RuntimeListener,
  SupervisedProcess,
} from "./runtime/process.js";
export { ProcessError } from "./runtime/process-error.js";
