import type { ComponentChildren, JSX } from "preact";
import { Icon } from "./icon.js";
import "./action-list.css";

type ActionRowProps = Partial<Record<"badge" | "title" | "where" | "actions" | "children", ComponentChildren>>;

/** An item of a `ul` with the class `action-list`: something in a few lines, and what can be done about it. */
export function ActionRow({ badge, title, where, actions, children }: ActionRowProps): JSX.Element {
  return (
    <li>
      <div class="action-row-badge">{badge}</div>
      <div class="action-row-words">
        <h3>
          {title}
          {where && <span class="action-row-where">{where}</span>}
        </h3>
        {children}
      </div>
      {actions && <div class="action-row-actions">{actions}</div>}
    </li>
  );
}

export function RowLink(props: { href: string; isPrimary?: boolean; children: string }): JSX.Element {
  return (
    <a class={props.isPrimary ? "button button-primary" : "button"} href={props.href} data-row>
      {props.children}
      <Icon name="arrow-right" size={14} />
    </a>
  );
}
