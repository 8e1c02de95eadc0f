import { cut } from "../events/excerpt.js";

/** Keeps the names of a file's runs apart, where several attempts at one task share a name. */
export class RunNames {
  private readonly uses = new Map<string, number>();

  unique(wanted: string): string {
    const name = cut(wanted, 120);
    const use = (this.uses.get(name) ?? 0) + 1;
    this.uses.set(name, use);
    return use === 1 ? name : `${name}#${use}`;
  }
}
