import { AlertmanagerFeed } from "./alertmanager.js";
import type { Destination } from "./destination.js";
import type { Outcome } from "./post.js";
import { sendSlack } from "./slack.js";
import { sendWebhook } from "./webhook.js";
import { TEST_EVENT, wordNotice } from "./wording.js";

/** Makes one try with a message that says it is a test. In Alertmanager, the test alert expires by itself. */
export function sendTest(destination: Destination, agent = "telltale-test", server?: string): Promise<Outcome> {
  const id = `msg_${crypto.randomUUID()}`;
  const data = { agent, message: 'This is a test, sent by "telltale notify test". Nothing is wrong.' };
  const notice = { id, type: TEST_EVENT, agent, createdAt: Date.now(), data };
  const options = { now: Date.now };
  if (destination.type === "webhook") return sendWebhook(destination, id, notice, options, server);
  if (destination.type === "slack") return sendSlack(destination, notice, options, server);
  const alert = {
    labels: { alertname: "TelltaleTest", agent, severity: "info" },
    wording: wordNotice(notice),
    view: "",
  };
  return new AlertmanagerFeed(destination).update({ firing: [alert], server }, options);
}
