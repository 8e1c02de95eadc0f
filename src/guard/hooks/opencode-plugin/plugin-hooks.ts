import { Conversation, type HookLink } from "./conversation.js";
import type { BusEvent, PluginContext, PluginHooks } from "./opencode-api.js";

const FAULT = "Telltale is not watching: its hook failed. Run telltale doctor.";

/** Hands each of OpenCode's steps to its conversation. Only a denial is thrown, so that no fault reaches OpenCode. */
export function pluginHooks(context: PluginContext, link: HookLink): PluginHooks {
  const conversations = new Map<string, Conversation>();
  let queue: Promise<unknown> = Promise.resolve();
  let hasFailed = false;

  /** Steps take turns, because OpenCode does not wait for `event`, and the guard must hear of all in order. */
  function inTurn<Result>(
    id: string,
    step: (conversation: Conversation) => Promise<Result>,
  ): Promise<Result | undefined> {
    const conversation = conversations.get(id) ?? new Conversation(id, context, link);
    conversations.set(id, conversation);
    const turn = queue
      .then(() => step(conversation))
      .catch(() => {
        conversation.hasGap = true;
        if (!hasFailed) link.tell(FAULT);
        hasFailed = true;
        return undefined;
      });
    queue = turn;
    return turn;
  }

  function follow({ type, properties }: BusEvent): unknown {
    // The objects are copied, because OpenCode goes on changing them while the step waits for its turn.
    const { sessionID, info, part } = properties;
    if (type === "message.updated" && info?.role === "assistant") {
      const response = { ...info, time: { ...info.time } };
      return inTurn(info.sessionID, (each) => each.responseChanged(response));
    }
    if (type === "message.part.updated" && part?.type === "tool" && part.sessionID) {
      const call = { ...part };
      return inTurn(part.sessionID, (each) => each.callChanged(call));
    }
    return type === "session.idle" && sessionID ? inTurn(sessionID, (each) => each.idle()) : undefined;
  }

  return {
    event: async ({ event }) => void follow(event),
    async "chat.message"({ sessionID }, { message, parts }) {
      // The plugin's own notes come here too, and would wait for the step that is adding them.
      if (parts.every(({ synthetic }) => synthetic)) return;
      await inTurn(sessionID, (each) => each.prompt({ info: message, parts }));
    },
    async "tool.execute.before"({ sessionID, tool, callID }, { args }) {
      const denial = await inTurn(sessionID, (each) => each.call(tool, callID, args));
      if (denial !== undefined) throw new Error(denial);
    },
    "experimental.text.complete": ({ sessionID }, { text }) => inTurn(sessionID, (each) => each.textEnded(text)),
    "experimental.session.compacting": ({ sessionID }) => inTurn(sessionID, (each) => each.compacting()),
    async "experimental.chat.messages.transform"(_input, { messages }) {
      const id = messages.at(-1)?.info.sessionID;
      const isStopped = id && (await inTurn(id, async (each) => each.beforeRequest(messages)));
      if (isStopped) await context.client.session.abort({ path: { id } }).catch(() => {});
    },
    async dispose() {
      await Promise.all([...conversations.keys()].map((id) => inTurn(id, (each) => each.close())));
    },
  };
}
