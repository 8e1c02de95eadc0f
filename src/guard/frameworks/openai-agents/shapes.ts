// The parts of the OpenAI Agents SDK that the adapter reads.

/** A message, a call or a result. */
export interface Item {
  type?: string;
  /** The summary in a compaction. */
  encrypted_content?: string;
  role?: string;
  content?: unknown;
  callId?: string;
  name?: string;
  arguments?: string;
  output?: unknown;
  /** What a shell, computer or patch tool is to do. */
  action?: unknown;
  operation?: unknown;
}

export interface Tokens {
  inputTokens: number;
  outputTokens: number;
}

export interface RunContext {
  usage: Tokens & { requests: number; inputTokensDetails?: Record<string, number | undefined>[] };
}

export interface InputGuardrail {
  type: "tool_input";
  name: string;
  run(data: { context: RunContext; agent: Agent; toolCall: Item }): Promise<{
    behavior: { type: "allow" } | { type: "rejectContent"; message?: string };
  }>;
}

export interface Tool {
  type: string;
  name: string;
  inputGuardrails?: InputGuardrail[];
}

interface AgentEvents {
  agent_handoff: [context: RunContext, next: Agent];
  agent_tool_start: [context: RunContext, tool: Tool, details: { toolCall: Item }];
  agent_tool_end: [context: RunContext, tool: Tool, output: string, details: { toolCall: Item }];
}

export interface Agent {
  name: string;
  model?: unknown;
  tools: Tool[];
  getAllTools(context: RunContext, ...more: unknown[]): Promise<Tool[]>;
  on<Type extends keyof AgentEvents>(type: Type, listener: (...args: AgentEvents[Type]) => void): unknown;
}

export interface ModelInput {
  input: Item[];
  instructions?: string;
}

export type InputFilter = ((request: { modelData: ModelInput }) => ModelInput | Promise<ModelInput>) & {
  preserveInputIdentity?: boolean;
};

/** A prompt, a history, or the state of a run that goes on. */
export type RunInput = string | Item[] | { _currentAgent?: Agent };

export interface RunOptions {
  stream?: boolean;
  signal?: AbortSignal;
  conversationId?: string;
  previousResponseId?: string;
  session?: unknown;
  context?: unknown;
  callModelInputFilter?: InputFilter;
}

export interface RunResult {
  finalOutput?: unknown;
  history: Item[];
  lastAgent?: Agent;
  lastResponseId?: string;
  runContext: RunContext;
  interruptions?: { rawItem: Item }[];
  rawResponses: {
    output: Item[];
    providerData?: { incomplete_details?: { reason?: string }; choices?: { finish_reason?: string }[] };
  }[];
  /** Set only on a streamed run. */
  completed?: Promise<void>;
  cancelled?: boolean;
}

export type RunFunction = (agent: Agent, input: RunInput, options?: RunOptions) => Promise<RunResult>;

export interface Runner {
  run: RunFunction;
  config?: Pick<RunOptions, "callModelInputFilter">;
}
