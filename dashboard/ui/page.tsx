import type { ComponentChildren, JSX } from "preact";
import { Icon } from "./icon.js";
import { Text } from "./text.js";
import "./page.css";

interface PageHeaderProps {
  title: string;
  /** The views above this one. */
  crumbs?: readonly { label: string; href: string }[];
  /** Beside the title. */
  badges?: ComponentChildren;
  actions?: ComponentChildren;
  /** A line under the title. */
  children?: ComponentChildren;
}

export function PageHeader({ title, crumbs, badges, actions, children }: PageHeaderProps): JSX.Element {
  return (
    <div class="page-header">
      {crumbs && (
        <nav class="crumbs" aria-label="Breadcrumb">
          {crumbs.map(({ label, href }) => (
            <a key={href} href={href}>
              <Text truncate>{label}</Text>
              <Icon name="chevron-right" size={12} />
            </a>
          ))}
        </nav>
      )}
      <div class="page-heading">
        <div class="cluster">
          <h1>
            <Text>{title}</Text>
          </h1>
          {badges}
        </div>
        {children && <div class="muted">{children}</div>}
      </div>
      {actions && <div class="cluster">{actions}</div>}
    </div>
  );
}

interface CardProps {
  title?: string;
  actions?: ComponentChildren;
  /** Without padding, for a table or a list. */
  flush?: boolean;
  children: ComponentChildren;
}

export function Card({ title, actions, flush, children }: CardProps): JSX.Element {
  return (
    <section class="card">
      {title !== undefined && (
        <div class="card-header">
          <h2>{title}</h2>
          {actions && <div class="cluster">{actions}</div>}
        </div>
      )}
      <div class={flush ? "card-flush" : "card-body"}>{children}</div>
    </section>
  );
}
