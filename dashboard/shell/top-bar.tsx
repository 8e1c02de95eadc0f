import type { JSX } from "preact";
import { useObservable } from "../data/observable.js";
import { useSession } from "../data/session.js";
import { findingsHref, fleetHref, incidentsHref, type Route } from "../routing/route.js";
import { Badge } from "../ui/badge.js";
import { Button } from "../ui/button.js";
import type { IconName } from "../ui/icon.js";
import { chooseTheme, type Theme, theme } from "../ui/theme.js";
import { signOut } from "./access.js";
import { Brand } from "./brand.js";
import { LiveIndicator } from "./connection.js";

const THEME_SWITCH: Record<Theme, { icon: IconName; next: Theme }> = {
  system: { icon: "screen", next: "light" },
  light: { icon: "sun", next: "dark" },
  dark: { icon: "moon", next: "system" },
};

export function TopBar({ route: { view }, onShowKeys }: { route: Route; onShowKeys(): void }): JSX.Element {
  const { token, canWrite, isDemo } = useSession();
  const chosen = useObservable(theme);
  const { icon, next } = THEME_SWITCH[chosen];
  const isUnderFleet = view === "agent" || view === "run" || view === "session";
  return (
    <div class="top-bar">
      <a href={fleetHref()} aria-label="Telltale">
        <Brand />
      </a>
      <nav aria-label="Main">
        <a href={fleetHref()} aria-current={view === "fleet" ? "page" : isUnderFleet || undefined}>
          Fleet
        </a>
        <a href={incidentsHref()} aria-current={view === "incidents" ? "page" : view === "incident" || undefined}>
          Incidents
        </a>
        <a href={findingsHref()} aria-current={view === "findings" ? "page" : undefined}>
          Findings
        </a>
      </nav>
      {isDemo && <Badge tone="accent">Demo</Badge>}
      {!canWrite && (
        <Badge icon="lock" title="You signed in with the read token. Changes need the admin token.">
          <span class="top-bar-word">Read-only</span>
        </Badge>
      )}
      <LiveIndicator />
      <div class="top-bar-tools">
        <span class="top-bar-keys">
          <Button variant="quiet" icon="help" label="Keyboard shortcuts" onClick={onShowKeys} />
        </span>
        <Button
          variant="quiet"
          icon={icon}
          label={`Theme: ${chosen}. Switch to ${next}`}
          onClick={() => chooseTheme(next)}
        />
        {token !== undefined && <Button variant="quiet" icon="sign-out" label="Sign out" onClick={() => signOut()} />}
      </div>
    </div>
  );
}
