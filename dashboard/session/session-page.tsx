import type { JSX } from "preact";
import type { SessionTurn } from "../../src/guard/client/slice-api.js";
import { api } from "../data/session.js";
import { useData } from "../data/use-data.js";
import { useRoute, useTitle } from "../routing/navigation.js";
import { agentHref, fleetHref, runHref } from "../routing/route.js";
import { OutcomeBadge } from "../run/run-badges.js";
import { RunTotals } from "../run/run-totals.js";
import { Badge, SeverityBadge } from "../ui/badge.js";
import { CursorPager } from "../ui/cursor-pager.js";
import { Card, PageHeader } from "../ui/page.js";
import { Loaded } from "../ui/states.js";
import { Text } from "../ui/text.js";
import { counted } from "../ui/wording.js";
import "./session.css";

export function SessionPage({ agent, session }: { agent: string; session: string }): JSX.Element {
  const cursor = useRoute().query.get("cursor") || undefined;
  const data = useData(["turns", agent, session, cursor], () => api().listTurns(agent, session, { cursor }), {
    live: { agent },
  });
  useTitle(session, agent);
  const crumbs = [
    { label: "Fleet", href: fleetHref() },
    { label: agent, href: agentHref(agent) },
  ];
  return (
    <>
      <PageHeader title={session} crumbs={crumbs} badges={<Badge icon="message">Session</Badge>}>
        Its turns, in the order in which they began.
      </PageHeader>
      <Card flush>
        <Loaded data={data} rows={8}>
          {({ items, nextCursor }) => (
            <>
              <ol class="session-turns" aria-label="Turns">
                {items.toReversed().map((turn) => (
                  <Turn key={turn.run} turn={turn} />
                ))}
              </ol>
              <CursorPager list={`turns ${agent} ${session}`} cursor={cursor} nextCursor={nextCursor}>
                {counted(items.filter((turn) => !isSubagent(turn)).length, "turn")}
              </CursorPager>
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}

function isSubagent({ parent, parentAgent }: SessionTurn): boolean {
  return parent !== undefined && parentAgent === undefined;
}

function Turn({ turn }: { turn: SessionTurn }): JSX.Element {
  const { agent, run, worst, input, reply, error } = turn;
  const texts = Object.entries({ Request: input, Reply: reply, Error: error }).filter(([, text]) => text);
  return (
    <li class={isSubagent(turn) ? "session-subagent" : undefined}>
      <div class="cluster">
        <a href={runHref(agent, run)} data-row>
          <Text truncate>{run}</Text>
        </a>
        {isSubagent(turn) && <Badge icon="branch">Subagent</Badge>}
        <OutcomeBadge run={turn} />
        {worst && <SeverityBadge severity={worst} />}
        <div class="muted session-totals">
          <RunTotals run={turn} />
        </div>
      </div>
      <dl>
        {texts.map(([label, text = ""]) => [
          <dt key={label}>{label}</dt>,
          <dd key={`${label} text`} class="wrap">
            <Text>{text}</Text>
          </dd>,
        ])}
      </dl>
    </li>
  );
}
