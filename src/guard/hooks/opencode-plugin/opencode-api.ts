// As much of OpenCode's interface for plugins as Telltale uses.

export interface Message {
  id: string;
  sessionID: string;
  role: "user" | "assistant";
  time: { completed?: number };
  agent?: string;
  model?: { variant?: string };
  system?: string;
  tools?: object;
  format?: object;
  modelID?: string;
  tokens?: object;
  cost?: number;
  finish?: string;
  /** True for the response that sums up a conversation. */
  summary?: unknown;
  error?: { name: string };
}

export interface Part {
  type: string;
  sessionID?: string;
  messageID?: string;
  text?: string;
  /** The person is not shown the text. */
  synthetic?: boolean;
  /** The model is not shown the text. */
  ignored?: boolean;
  tool?: string;
  callID?: string;
  state?: { status: string; input?: unknown; output?: string; error?: string; metadata?: { exit?: number | null } };
}

export interface Entry {
  info: Message;
  parts: Part[];
}

export interface BusEvent {
  type: string;
  properties: { sessionID?: string; info?: Message; part?: Part };
}

interface SessionRequest {
  path: { id: string };
  body?: object;
}

export interface PluginContext {
  directory: string;
  client: {
    session: {
      get(request: SessionRequest): Promise<{ data?: { parentID?: string } }>;
      prompt(request: SessionRequest): Promise<{ data?: Entry }>;
      abort(request: SessionRequest): Promise<unknown>;
    };
    tui: { showToast(request: { body: { message: string; variant: "warning" } }): Promise<unknown> };
  };
}

/** OpenCode waits for each of these but `event`. An error from `tool.execute.before` denies the call. */
export interface PluginHooks {
  event(input: { event: BusEvent }): Promise<void>;
  "chat.message"(input: { sessionID: string }, output: { message: Message; parts: Part[] }): Promise<void>;
  "tool.execute.before"(
    input: { sessionID: string; tool: string; callID: string },
    output: { args: unknown },
  ): Promise<void>;
  "experimental.text.complete"(input: { sessionID: string }, output: { text: string }): Promise<void>;
  "experimental.session.compacting"(input: { sessionID: string }): Promise<void>;
  "experimental.chat.messages.transform"(input: object, output: { messages: Entry[] }): Promise<void>;
  dispose(): Promise<void>;
}
