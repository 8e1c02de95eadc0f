// Supervised processes: agents that Telltale runs itself.
export { AgentRuntime, type RuntimeOptions } from "./supervise/agent-runtime.js";
export type {
  Handler,
  ModelTool,
  ProcessDefinition,
  RestartPolicy,
  Schedule,
  Trigger,
} from "./supervise/definition/definition.js";
export { loadManifest } from "./supervise/definition/manifest.js";
export type {
  ProcessStatus,
  RuntimeEvents,
  RuntimeListener,
  SupervisedProcess,
} from "./supervise/process.js";
export { ProcessError } from "./supervise/process-error.js";
