import { counted } from "../../core/events/excerpt.js";
import { UsageError } from "../usage-error.js";

export function shortId(id: string): string {
  return id.slice(0, 8);
}

/** The one item whose id starts so. `noun` names the items, and `listing` is the command that lists them. */
export function byPrefix<Item extends { id: string }>(
  prefix: string,
  items: readonly Item[],
  noun: string,
  listing: string,
): Item {
  const fitting = items.filter(({ id }) => prefix !== "" && id.startsWith(prefix));
  const [one, other] = fitting;
  if (one === undefined) throw new UsageError(`There is no ${noun} "${prefix}"; "telltale ${listing}" lists them.`);
  if (other === undefined) return one;
  const many = counted(fitting.length, noun);
  throw new UsageError(`"${prefix}" is the start of ${many}, such as ${one.id} and ${other.id}; give more of the id.`);
}
