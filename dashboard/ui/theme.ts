import { readStored, writeStored } from "../data/browser-storage.js";
import { Observable } from "../data/observable.js";

const THEMES = ["system", "light", "dark"] as const;
export type Theme = (typeof THEMES)[number];

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export const theme = new Observable<Theme>("system");
/** What is on show. A canvas must be drawn again when it changes. */
export const isDark = new Observable(false);

export function chooseTheme(choice: Theme): void {
  writeStored("localStorage", "theme", choice === "system" ? undefined : choice);
  apply(choice);
}

function apply(choice: Theme): void {
  document.documentElement.dataset.theme = choice;
  theme.set(choice);
  isDark.set(choice === "system" ? systemIsDark.matches : choice === "dark");
}

apply(THEMES.find((each) => each === readStored("localStorage", "theme")) ?? "system");
systemIsDark.addEventListener("change", () => apply(theme.value));
