import { cut } from "../../core/events/excerpt.js";

/** Gives short ids that differ where a trace's own do not: the second use of a name gets `#2`. */
export class UniqueNames {
  private readonly uses = new Map<string, number>();

  unique(wanted: string): string {
    const name = cut(wanted, 120);
    const use = (this.uses.get(name) ?? 0) + 1;
    this.uses.set(name, use);
    return use === 1 ? name : `${name}#${use}`;
  }
}
