import type { DestinationSettings } from "../../core/config/server-settings.js";
import type { Log } from "../fleet/log.js";
import { listen } from "../http/listener.js";
import type { DemoClock } from "./past.js";

/** The chat refuses messages in this period, in minutes ago, so that the demo has dead letters to retry. */
const CHAT_OUTAGE = { from: 48, to: 30 };

interface Receiver {
  destinations: DestinationSettings[];
  close(): Promise<void>;
}

/** Stands in for a pager and a chat, on loopback, so that notifications are really sent and nobody gets them. */
export async function startReceiver(clock: DemoClock, log: Log): Promise<Receiver> {
  const answer = async (request: Request): Promise<Response> => {
    await request.arrayBuffer();
    const isDown =
      request.url.endsWith("/chat") && clock.minutesAgo <= CHAT_OUTAGE.from && clock.minutesAgo > CHAT_OUTAGE.to;
    return isDown ? new Response("action_prohibited", { status: 403 }) : new Response("ok");
  };
  const { url, close } = await listen(answer, { host: "127.0.0.1", port: 0 }, "another try", log);
  return {
    destinations: [
      { name: "demo-pager", url: `${url}/pager`, minSeverity: "high", events: ["health.anomaly", "health.critical"] },
      { name: "demo-chat", type: "slack", url: `${url}/chat`, events: ["health.anomaly", "process.*"] },
    ],
    close,
  };
}
