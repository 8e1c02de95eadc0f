import { Fragment, type JSX } from "preact";
import { writeStored } from "../data/browser-storage.js";
import { useObservable } from "../data/observable.js";
import { useSession } from "../data/session.js";
import { navigate, route } from "../routing/navigation.js";
import { agentHref, findingsHref, fleetHref, incidentsHref, type Route } from "../routing/route.js";
import { Dialog } from "../ui/dialog.js";
import { shortcutsAreOn, useShortcuts } from "../ui/shortcuts.js";

const KEYS: [string, ...string[]][] = [
  ["Search", "/"],
  ["Next and previous row", "j", "k"],
  ["Open the row", "Enter"],
  ["Next and previous finding of a run", "n", "p"],
  ["Up to the view above", "u"],
  ["Go to the fleet", "1"],
  ["Go to the incidents", "2"],
  ["Go to the findings", "3"],
  ["Show these keys", "?"],
];

export function useShellKeys(showKeys: () => void): void {
  useShortcuts(
    {
      "/": () => document.querySelector<HTMLElement>("[data-search]")?.focus(),
      j: () => focusRow(1),
      k: () => focusRow(-1),
      u: () => navigate(above(route.value)),
      1: () => navigate(fleetHref()),
      2: () => navigate(incidentsHref()),
      3: () => navigate(findingsHref()),
      "?": showKeys,
    },
    window,
  );
}

function above(place: Route): string {
  if (place.view === "run") return agentHref(place.agent);
  return place.view === "incident" ? incidentsHref() : fleetHref();
}

/** From anywhere inside a row, or else from the top. Of a row's links side by side, the last is its main one. */
function focusRow(direction: 1 | -1): void {
  const rows = [...document.querySelectorAll<HTMLElement>("[data-row]:not(:has(~ [data-row]))")];
  const at = rows.findIndex((row) => (row.closest("tr, li") ?? row).contains(document.activeElement));
  rows[Math.max(0, at + direction)]?.focus();
}

export function KeySheet({ onClose }: { onClose(): void }): JSX.Element {
  const { version } = useSession();
  const areOn = useObservable(shortcutsAreOn);
  const toggle = (): void => {
    writeStored("localStorage", "shortcuts", areOn ? "off" : undefined);
    shortcutsAreOn.set(!areOn);
  };
  return (
    <Dialog title="Keyboard shortcuts" onClose={onClose}>
      <dl class="key-list">
        {KEYS.map(([action, ...keys]) => (
          <Fragment key={action}>
            <dt>{action}</dt>
            <dd>
              {keys.map((key) => (
                <kbd key={key}>{key}</kbd>
              ))}
            </dd>
          </Fragment>
        ))}
      </dl>
      <div class="key-sheet-foot">
        <label class="checkbox">
          <input type="checkbox" checked={areOn} onChange={toggle} />
          Use these shortcuts
        </label>
        <span class="faint">Telltale {version}</span>
      </div>
    </Dialog>
  );
}
