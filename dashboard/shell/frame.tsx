import type { JSX } from "preact";
import { useErrorBoundary, useRef, useState } from "preact/hooks";
import { messageOf } from "../../src/core/events/printable.js";
import { AgentPage } from "../agent/agent-page.js";
import { useSession } from "../data/session.js";
import { FindingsPage } from "../findings/findings-page.js";
import { FleetPage } from "../fleet/fleet-page.js";
import { IncidentPage } from "../incidents/incident-page.js";
import { IncidentsPage } from "../incidents/incidents-page.js";
import { useRoute, useTitle } from "../routing/navigation.js";
import { fleetHref, type Route } from "../routing/route.js";
import { RunPage } from "../run/run-page.js";
import { SessionPage } from "../session/session-page.js";
import { Icon } from "../ui/icon.js";
import { PageHeader } from "../ui/page.js";
import { EmptyState, ErrorState } from "../ui/states.js";
import { Toasts } from "../ui/toast.js";
import { useArrival } from "./arrival.js";
import { ConnectionBanner, useLiveConnection } from "./connection.js";
import { KeySheet, useShellKeys } from "./keys.js";
import { TopBar } from "./top-bar.js";
import "./shell.css";

/** What surrounds every view, once the server has let us in. */
export function Frame(): JSX.Element {
  const route = useRoute();
  const { isDemo } = useSession();
  const main = useRef<HTMLElement>(null);
  const [showsKeys, setShowsKeys] = useState(false);
  const reconnect = useLiveConnection();
  useShellKeys(() => setShowsKeys(true));
  useArrival(route.path, main);

  return (
    <div class={`frame-${route.view}`}>
      <header class="masthead">
        {/* A link to an anchor would change the route. */}
        <button type="button" class="button skip-link" onClick={() => main.current?.focus()}>
          Skip to content
        </button>
        <TopBar route={route} onShowKeys={() => setShowsKeys(true)} />
      </header>
      {isDemo && (
        <aside class="banner tone-accent" aria-label="Demo">
          <Icon name="info" />
          <p>
            <strong>This is a demo.</strong> Its agents are scripted, but their findings come from the real engine.
            Nothing is kept.
          </p>
        </aside>
      )}
      <ConnectionBanner onRetry={reconnect} />
      <main ref={main} class="page stack" tabIndex={-1}>
        <View key={route.path} route={route} />
      </main>
      {showsKeys && <KeySheet onClose={() => setShowsKeys(false)} />}
      <Toasts />
    </div>
  );
}

function View({ route }: { route: Route }): JSX.Element {
  const [fault, retry] = useErrorBoundary(reportError);
  if (fault) return <ErrorState error={new Error(`The dashboard failed: ${messageOf(fault)}`)} onRetry={retry} />;
  switch (route.view) {
    case "fleet":
      return <FleetPage />;
    case "incidents":
      return <IncidentsPage />;
    case "incident":
      return <IncidentPage id={route.id} />;
    case "findings":
      return <FindingsPage />;
    case "agent":
      return <AgentPage agent={route.agent} />;
    case "run":
      return <RunPage agent={route.agent} run={route.run} />;
    case "session":
      return <SessionPage agent={route.agent} session={route.session} />;
    default:
      return <NotFound />;
  }
}

function NotFound(): JSX.Element {
  useTitle("Not found");
  const home = (
    <a class="button" href={fleetHref()}>
      Go to the fleet
    </a>
  );
  return (
    <>
      <PageHeader title="Not found" />
      <div class="card">
        <EmptyState icon="search" title="There is no view at this address" action={home}>
          The link may have been cut short when it was copied.
        </EmptyState>
      </div>
    </>
  );
}
