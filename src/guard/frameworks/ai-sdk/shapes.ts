// The parts of the AI SDK that the adapter reads. They are the same in versions 6 and 7, which share no types.

export interface Message {
  role: string;
  content: unknown;
}

/** A piece of a response, of a response's stream, or of a finished step. */
export interface Part {
  type: string;
  [field: string]: unknown;
}

export interface ModelRequest {
  prompt: Message[];
  abortSignal?: AbortSignal;
  maxOutputTokens?: number;
  temperature?: number;
  seed?: number;
}

/** Older providers give a plain string and plain numbers. */
export interface ResponseEnd {
  finishReason?: string | { unified: string; raw?: string };
  usage?: {
    inputTokens?: number | { total?: number; cacheRead?: number; cacheWrite?: number };
    outputTokens?: number | { total?: number };
    cachedInputTokens?: number;
  };
}

export interface Model {
  modelId: string;
  doGenerate(request: ModelRequest): PromiseLike<ResponseEnd & { content: Part[] }>;
  doStream(request: ModelRequest): PromiseLike<{ stream: ReadableStream<Part> }>;
}

export interface Step {
  content: Part[];
  text: string;
  finishReason: string;
  usage: {
    inputTokens?: number;
    inputTokenDetails?: { cacheReadTokens?: number; cacheWriteTokens?: number };
    outputTokens?: number;
  };
  response?: { modelId?: string };
}

export interface StepStart {
  model: Model;
  /** One array for the whole call. */
  steps: Step[];
  messages: Message[];
}

export interface StepSettings {
  model?: Model | string;
  messages?: Message[];
  toolChoice?: unknown;
}

export interface ToolContext {
  toolCallId: string;
  messages: Message[];
}

export interface Tool {
  execute?: (input: unknown, context: ToolContext) => unknown;
}

export type StopCondition = (state: { steps: Step[] }) => unknown;

export interface CallOptions {
  tools?: Record<string, Tool>;
  maxRetries?: number;
  stopWhen?: StopCondition | StopCondition[];
  prepareStep?: (start: StepStart) => StepSettings | undefined | PromiseLike<StepSettings | undefined>;
  /** Version 6's older name for `prepareStep`. The SDK ignores it once the guard sets `prepareStep`. */
  experimental_prepareStep?: CallOptions["prepareStep"];
  onError?: (event: { error: unknown }) => unknown;
  onFinish?: (end: { steps: Step[] }) => unknown;
  /** Version 7's name for `onFinish`. It wins if both are set. */
  onEnd?: CallOptions["onFinish"];
}
