import type { JSX } from "preact";
import { formatCount } from "./wording.js";
import "./tabs.css";

export interface Tab {
  id: string;
  label: string;
  href: string;
  count?: number;
}

/** They are links, since every view has a URL. */
export function Tabs({ label, tabs, current }: { label: string; tabs: readonly Tab[]; current: string }): JSX.Element {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(({ id, label, href, count }) => (
        <a key={id} href={href} aria-current={id === current ? "page" : undefined}>
          {label}
          {count !== undefined && count > 0 && <span class="tabs-count">{formatCount(count)}</span>}
        </a>
      ))}
    </nav>
  );
}
