import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import type { DeliveryInfo, NotificationInfo } from "../../src/guard/client/api.js";
import { announceChange } from "../data/live.js";
import { api } from "../data/session.js";
import { useData } from "../data/use-data.js";
import { setQuery, useRoute } from "../routing/navigation.js";
import { Badge, type Look, SeverityBadge } from "../ui/badge.js";
import { CursorPager } from "../ui/cursor-pager.js";
import { Card } from "../ui/page.js";
import { Segmented } from "../ui/segmented.js";
import { EmptyState, Loaded } from "../ui/states.js";
import { Sentence, Text } from "../ui/text.js";
import { formatExact, Time } from "../ui/time.js";
import { counted } from "../ui/wording.js";
import type { AgentState } from "./agent-state.js";
import { wordNotice } from "./notice-wording.js";
import { useAction, WriteButton } from "./write-button.js";
import "./notifications.css";

const LOOKS: Record<DeliveryInfo["status"], Look & { label: string; none: string }> = {
  sent: { label: "Sent", tone: "good", icon: "check", none: "Nothing was sent" },
  pending: { label: "Pending", tone: "warn", icon: "clock", none: "Nothing is waiting" },
  suppressed: { label: "Suppressed", tone: "neutral", icon: "ban", none: "Nothing was suppressed" },
  dead: { label: "Dead letter", tone: "bad", icon: "octagon", none: "No dead letters" },
};
const STATUSES = Object.keys(LOOKS) as DeliveryInfo["status"][];
const FILTERS = [
  { value: "", label: "All" },
  ...STATUSES.map((value) => ({ value, label: value === "dead" ? "Dead" : LOOKS[value].label })),
];
const PAGE_SIZE = 30;
const POLL_MS = 3000;

export function NotificationsTab({ state: { name: agent } }: { state: AgentState }): JSX.Element {
  const { query } = useRoute();
  const status = STATUSES.find((each) => each === query.get("status"));
  const cursor = query.get("cursor") || undefined;
  const data = useData(
    ["notifications", agent, status, cursor],
    () => api().listNotifications({ agent, status, cursor, limit: PAGE_SIZE }),
    { live: { agent } },
  );
  // The stream tells of agents, but not of how a delivery ends.
  useEffect(() => {
    const timer = setInterval(() => document.hidden || data.reload(), POLL_MS);
    return () => clearInterval(timer);
  }, []);

  return (
    <>
      <div class="filter-bar">
        <Segmented
          label="Deliveries to show"
          options={FILTERS}
          value={status ?? ""}
          onChange={(status) => setQuery({ status, cursor: "" })}
        />
      </div>
      <Card flush>
        <Loaded data={data} rows={8}>
          {({ items, nextCursor }) =>
            items.length === 0 ? (
              <EmptyState icon="bell" title={status ? LOOKS[status].none : "No notifications"}>
                Each anomaly, recovery, pause and change of status is listed with who was told, and why not.
              </EmptyState>
            ) : (
              <>
                <ul class="notices" aria-label="Notifications">
                  {items.map((notice) => (
                    <Notice key={notice.id} notice={notice} />
                  ))}
                </ul>
                <CursorPager list={`notifications ${status} ${agent}`} cursor={cursor} nextCursor={nextCursor}>
                  {counted(items.length, "notification")}
                </CursorPager>
              </>
            )
          }
        </Loaded>
      </Card>
    </>
  );
}

function Notice({ notice }: { notice: NotificationInfo }): JSX.Element {
  const { agent, type, severity, time, deliveries, suppressed } = notice;
  const { title, detail, href } = wordNotice(notice);
  return (
    <li>
      <div class="notice-what">
        <div class="cluster">
          <a href={href} data-row tabIndex={href ? undefined : -1}>
            {title}
          </a>
          {severity && <SeverityBadge severity={severity} />}
        </div>
        {detail !== undefined && (
          <p class="agent-detail">
            <Sentence>{detail}</Sentence>
          </p>
        )}
        <span class="row-detail">
          <Time value={time} /> · {type}
        </span>
      </div>
      <div class="deliveries">
        {deliveries.map((delivery) => (
          <DeliveryLine key={delivery.id} agent={agent} delivery={delivery} />
        ))}
        {deliveries.length === 0 && (
          <div class="delivery">
            <Badge icon={LOOKS.suppressed.icon}>{LOOKS.suppressed.label}</Badge>
            <p>
              <b>Nobody was told</b> <Text>{suppressed ?? ""}</Text>
            </p>
          </div>
        )}
      </div>
    </li>
  );
}

function DeliveryLine({ agent, delivery }: { agent: string; delivery: DeliveryInfo }): JSX.Element {
  const { id, status, destination, reason, attempts } = delivery;
  const { tone, icon, label } = LOOKS[status];
  const action = useAction();
  const retry = async (): Promise<void> => {
    await action.run(async () => {
      const after = await api().retryDelivery(id);
      if (after.status !== "sent") throw new Error(wordFailure(after));
      return `Sent to ${destination}`;
    });
    announceChange([agent]);
  };
  return (
    <div class="delivery">
      <Badge tone={tone} icon={icon}>
        {label}
      </Badge>
      <p>
        <b>
          <Text>{destination}</Text>
        </b>{" "}
        {reason !== undefined && <Text>{reason}</Text>}
        {status !== "dead" && attempts > (status === "sent" ? 1 : 0) && ` (${counted(attempts, "try", "tries")})`}
        {status === "pending" && <NextTry at={action.isBusy ? undefined : delivery.nextTryAt} />}
      </p>
      {(status === "pending" || status === "dead") && (
        <WriteButton small icon="refresh" title="Send it now" busy={action.isBusy} onClick={retry}>
          Retry
        </WriteButton>
      )}
    </div>
  );
}

function NextTry({ at }: { at: string | undefined }): JSX.Element {
  if (at === undefined) return <span class="next-try">A try is under way</span>;
  return (
    <span class="next-try">
      {Date.parse(at) > Date.now() ? "Next try" : "Waiting for its turn since"} <Time value={at} exact />
    </span>
  );
}

function wordFailure({ destination, status, reason, nextTryAt }: DeliveryInfo): string {
  const failure = `Not sent to ${destination}: ${reason ?? "another try is under way"}.`;
  if (status === "dead") return `${failure} It is a dead letter.`;
  return nextTryAt === undefined ? failure : `${failure} Next try ${formatExact(Date.parse(nextTryAt))}.`;
}
