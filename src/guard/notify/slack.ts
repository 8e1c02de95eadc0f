import { cut } from "../../core/events/excerpt.js";
import { isObject } from "../../core/events/json.js";
import { printable } from "../../core/events/printable.js";
import { formatTime } from "../../core/events/time.js";
import type { Destination } from "./destination.js";
import { linkTo, viewOfIncident, viewOfNotice } from "./links.js";
import { type Outcome, type PostOptions, postJson } from "./post.js";
import type { NoticeRecord } from "./records.js";
import { wordNotice } from "./wording.js";

/** Slack takes about one message a second on each webhook. */
const GAP_MS = 1000;
const LATE_MS = 600_000;

const MAX_HEADER = 150;
const MAX_SECTION = 3000;
const MAX_LINK = 2900;
const MAX_CONTEXT = 500;
const MAX_PREVIEW = 500;

export async function sendSlack(
  destination: Destination,
  notice: NoticeRecord,
  options: PostOptions,
  server?: string,
): Promise<Outcome> {
  const { title, detail, context } = wordNotice(notice);
  const footer: object[] = context ? [plainText(context, MAX_CONTEXT)] : [];
  // Slack shows only when a message arrived, which after retries can be days later.
  if (options.now() - notice.createdAt > LATE_MS)
    footer.push(plainText(`Delayed: it happened at ${formatTime(notice.createdAt)}.`, MAX_CONTEXT));
  const incident = isObject(notice.data) ? notice.data.incident : undefined;
  const handling = typeof incident === "string" && linkTo(server, viewOfIncident(incident));
  if (handling)
    footer.push({ type: "mrkdwn", text: `<${escaped(handling, MAX_SECTION - 30)}|Acknowledge or silence>` });
  // A link that was cut would lead nowhere, so very long names get a less exact one.
  const link = [viewOfNotice(notice), ""]
    .map((view) => linkTo(server, view))
    .find((url) => url && url.length <= MAX_LINK);
  if (link) footer.push({ type: "mrkdwn", text: `<${escaped(link, MAX_SECTION - 20)}|Open in Telltale>` });
  const blocks: object[] = [{ type: "header", text: plainText(title, MAX_HEADER) }];
  if (detail?.trim()) blocks.push({ type: "section", text: plainText(detail, MAX_SECTION) });
  if (footer.length > 0) blocks.push({ type: "context", elements: footer });
  const text = escaped(detail ? `${title}\n${detail}` : title, MAX_PREVIEW);
  const message = { text, blocks, mrkdwn: false, unfurl_links: false, unfurl_media: false };
  const outcome = await postJson(destination, JSON.stringify(message), options);
  // Slack refuses a message that is invalid or whose channel is gone, and no retry changes either.
  const result = outcome.result === "refused" ? "impossible" : outcome.result;
  return { ...outcome, result, waitMs: Math.max(outcome.waitMs ?? 0, GAP_MS) };
}

/** Never `mrkdwn`, in which an agent's text could mention people or disguise a link. */
function plainText(text: string, maxLength: number): object {
  return { type: "plain_text", text: escaped(text, maxLength), emoji: false };
}

function escaped(text: string, maxLength: number): string {
  const lines = text.split("\n").map(printable).join("\n");
  const safe = lines.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  return cut(safe, maxLength).replace(/&[a-z]{0,3}…$/, "…");
}
