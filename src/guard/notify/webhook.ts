import { decodeSecret } from "../../core/config/signing-secrets.js";
import { formatTime } from "../../core/events/time.js";
import { type Destination, isEscalation } from "./destination.js";
import { linkTo, viewOfNotice } from "./links.js";
import { ImpossibleDelivery, type Outcome, type PostOptions, postJson } from "./post.js";
import type { NoticeRecord } from "./records.js";

/** Posts a notice the Standard Webhooks way. `id` is the same on every try, so that the receiver can drop repeats. */
export function sendWebhook(
  destination: Destination,
  id: string,
  notice: NoticeRecord,
  options: PostOptions,
  server?: string,
): Promise<Outcome> {
  // To the escalation target, an escalation is simply the anomaly.
  const type = isEscalation(destination) && notice.type === "health.escalated" ? "health.anomaly" : notice.type;
  const url = linkTo(server, viewOfNotice(notice));
  const body = JSON.stringify({ type, timestamp: formatTime(notice.createdAt), data: notice.data, url });
  return postJson(destination, body, options, async () => {
    const timestamp = String(Math.floor(options.now() / 1000));
    const headers: Record<string, string> = { "webhook-id": id, "webhook-timestamp": timestamp };
    const secrets = [destination.secret ?? []].flat();
    const signatures = await Promise.all(secrets.map((secret) => sign(secret, `${id}.${timestamp}.${body}`)));
    if (signatures.length > 0) headers["webhook-signature"] = signatures.join(" ");
    return headers;
  });
}

async function sign(secret: string, content: string): Promise<string> {
  const bytes = decodeSecret(secret);
  if (bytes === undefined) throw new ImpossibleDelivery("its secret is not whsec_ followed by base64");
  const key = await crypto.subtle.importKey("raw", bytes, { name: "HMAC", hash: "SHA-256" }, false, ["sign"]);
  const signature = await crypto.subtle.sign("HMAC", key, new TextEncoder().encode(content));
  return `v1,${btoa(String.fromCharCode(...new Uint8Array(signature)))}`;
}
