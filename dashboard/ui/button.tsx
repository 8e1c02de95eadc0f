import type { ComponentChildren, JSX } from "preact";
import { Icon, type IconName } from "./icon.js";
import "./button.css";

export interface ButtonProps {
  variant?: "plain" | "primary" | "danger" | "quiet";
  icon?: IconName;
  /** The name of a button that has only an icon. */
  label?: string;
  title?: string;
  small?: boolean;
  disabled?: boolean;
  /** It keeps the focus, but does nothing. */
  busy?: boolean;
  type?: "button" | "submit";
  onClick?(): void;
  children?: ComponentChildren;
}

/** For a link that looks the same, use the class `button`. */
export function Button(props: ButtonProps): JSX.Element {
  const { variant = "plain", icon, label, title, small, disabled, busy, type = "button", onClick, children } = props;
  return (
    <button
      type={type}
      class={`button button-${variant}${small ? " button-small" : ""}${children === undefined ? " button-icon" : ""}`}
      aria-label={label}
      aria-disabled={busy || undefined}
      title={title ?? label}
      disabled={disabled}
      onClick={(event) => (busy ? event.preventDefault() : onClick?.())}
    >
      {icon && <Icon name={icon} size={small ? 14 : 16} />}
      {children}
    </button>
  );
}
