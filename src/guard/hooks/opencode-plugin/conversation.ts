import type { Instruction } from "../dialect.js";
import type { Entry, Message, Part, PluginContext } from "./opencode-api.js";

export type HookAnswer = Partial<Instruction> & { systemMessage?: string };

export interface HookLink {
  /** Calls `telltale hook opencode`. */
  ask(payload: object): Promise<HookAnswer>;
  /** Shows the person a message. */
  tell(message: string): void;
}

/** One of OpenCode's sessions, a subagent's included. It reports each step to the hook and carries out the answers. */
export class Conversation {
  /** The hook has missed a step, and has yet to be told so. */
  hasGap = false;
  /** The session that the person started. */
  private root?: string;
  private isRunning = false;
  private isCompacting = false;
  private hasRequested = false;
  /** The latest message from the user, which says which agent and model respond. */
  private request?: Message;
  /** The response under way. `note` is the hidden message that would send it back. */
  private response?: { id: string; texts: string[]; hasCalls: boolean; note?: { id: string; challenge: string } };
  private readonly openCalls = new Set<string | undefined>();
  /** Their tokens go with the next payload, which saves a process for each. */
  private readonly responses: Partial<Message>[] = [];
  /** What the model is shown in place of each hidden message that did send a reply back. */
  private readonly challenges = new Map<string, string>();
  private nudge?: string;
  private stop?: string;

  constructor(
    private readonly id: string,
    private readonly context: PluginContext,
    private readonly link: HookLink,
  ) {}

  async prompt({ info, parts }: Entry): Promise<void> {
    [this.request, this.stop, this.nudge] = [info, undefined, undefined];
    const texts = parts.flatMap(({ type, text, synthetic }) => (type === "text" && !synthetic ? text : []));
    await this.send("UserPromptSubmit", { prompt: texts.join("\n") });
  }

  /** Gives the reason if the call is denied. */
  async call(tool: string, id: string, args: unknown): Promise<string | undefined> {
    const { action, message } = await this.send("PreToolUse", this.callFields(tool, id, args));
    return action === "block" || action === "stop" ? message : undefined;
  }

  /** Results are taken from here, because `tool.execute.after` does not fire for a tool that fails. */
  async callChanged({ tool, callID, state }: Part): Promise<void> {
    if (state?.status !== "completed" && state?.status !== "error") {
      if (this.response) this.response.hasCalls = true;
      this.openCalls.add(callID);
    } else if (this.openCalls.delete(callID) && !this.stop) {
      const { status, input, output, error, metadata } = state;
      const tool_response = { status, output, error, metadata: { exit: metadata?.exit } };
      await this.send("PostToolUse", { ...this.callFields(tool, callID, input), tool_response });
    }
  }

  /**
   * This is the last step that OpenCode waits for, and only a message that is there by now keeps the turn going. Calls
   * may yet follow the text, so the message is hidden from the model until the text is known to be the reply.
   */
  async textEnded(text: string): Promise<void> {
    const { response } = this;
    response?.texts.push(text);
    if (!response || response.hasCalls || response.note || this.stop) return;
    const { action, message = "" } = await this.send("Draft", { text: response.texts.join("\n") });
    const id = action === "challenge" ? await this.addNote(message) : undefined;
    if (id !== undefined) response.note = { id, challenge: message };
  }

  async responseChanged({ id, time, summary, error, finish, modelID, tokens, cost }: Message): Promise<void> {
    if (time.completed === undefined) {
      if (summary !== true && this.response?.id !== id) this.response = { id, texts: [], hasCalls: false };
      return;
    }
    if (this.response?.id !== id) return;
    const { texts, hasCalls, note } = this.response;
    this.response = undefined;
    if (error) return this.end(error.name === "MessageAbortedError" ? "Interrupt" : "StopFailure", { error });
    this.responses.push({ modelID, tokens, cost });
    if (hasCalls || finish === undefined || finish === "tool-calls" || finish === "unknown") return;
    if (note) this.challenges.set(note.id, note.challenge);
    this.isRunning = note !== undefined;
    const fields = { last_assistant_message: texts.join("\n"), stop_hook_active: note === undefined };
    await this.send("Stop", fields);
  }

  async compacting(): Promise<void> {
    this.isCompacting = true;
    await this.send("PreCompact");
  }

  /** Adds the guard's words to the request alone, so that the history stays as it was. Gives whether the run is stopped. */
  beforeRequest(messages: Entry[]): boolean {
    if (this.isCompacting) {
      this.isCompacting = false;
      return false;
    }
    // A session that was resumed or forked has responses that the hook may not have seen.
    this.hasGap ||= !this.hasRequested && messages.some(({ info }) => info.role === "assistant");
    [this.hasRequested, this.isRunning] = [true, true];
    this.request = messages.findLast(({ info }) => info.role === "user")?.info;
    for (const [index, { info }] of messages.entries()) {
      const text = this.challenges.get(info.id);
      if (text !== undefined) messages[index] = { info, parts: [{ type: "text", text }] };
    }
    if (this.nudge && this.request) {
      messages.push({
        info: { ...this.request, id: `${this.request.id}-nudge` },
        parts: [{ type: "text", text: this.nudge }],
      });
    }
    const isStopped = this.stop !== undefined;
    [this.nudge, this.stop] = [undefined, undefined];
    return isStopped;
  }

  /** A turn ends without a reply when it is interrupted, or when the person refuses a call. */
  async idle(): Promise<void> {
    // The response that is under way will say whether it failed.
    if (!this.response) await this.end("Interrupt");
  }

  async close(): Promise<void> {
    if (this.root === this.id) await this.send("SessionEnd");
  }

  private async end(event: "Interrupt" | "StopFailure", fields?: object): Promise<void> {
    if (!this.isRunning) return;
    this.isRunning = false;
    await this.send(event, fields);
  }

  private callFields(tool: string | undefined, id: string | undefined, args: unknown): object {
    return { tool_name: tool, tool_use_id: id, tool_input: args, message_id: this.response?.id };
  }

  private async send(event: string, fields?: object): Promise<HookAnswer> {
    this.root ??= await this.rootOf(this.id);
    const answer = await this.link.ask({
      hook_event_name: event,
      session_id: this.root,
      agent_id: this.root === this.id ? undefined : this.id,
      cwd: this.context.directory,
      responses: this.responses.splice(0),
      has_gap: this.hasGap,
      ...fields,
    });
    this.hasGap = false;
    const { action, message = "", systemMessage } = answer;
    if (systemMessage) this.link.tell(systemMessage);
    if (action === "nudge") this.nudge = message;
    if (action === "stop" && !this.stop) {
      this.stop = message;
      this.link.tell(message);
      // A denied call leaves the reason in the history by itself.
      if (event !== "PreToolUse") await this.addNote(message);
    }
    return answer;
  }

  private async rootOf(id: string): Promise<string> {
    const parent = (await this.context.client.session.get({ path: { id } })).data?.parentID;
    return parent === undefined ? id : this.rootOf(parent);
  }

  /** Adds a message that neither the person nor the model is shown, and gives its id. */
  private async addNote(text: string): Promise<string | undefined> {
    // OpenCode takes these from the latest message, so they must stay as they were.
    const { agent, model, system, tools, format } = this.request ?? {};
    const parts: Part[] = [{ type: "text", text, synthetic: true, ignored: true }];
    const body = { agent, model, variant: model?.variant, system, tools, format, parts, noReply: true };
    return (await this.context.client.session.prompt({ path: { id: this.id }, body })).data?.info.id;
  }
}
