import type { JSX } from "preact";
import { Icon } from "../ui/icon.js";

export function Brand(): JSX.Element {
  return (
    <span class="brand">
      <span class="brand-mark">
        <Icon name="pulse" size={18} />
      </span>
      <span class="brand-name">Telltale</span>
    </span>
  );
}
