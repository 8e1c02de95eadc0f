import type { Settings } from "../../core/config/settings.js";
import { sealEvent } from "../../core/engine/seal.js";
import { cut } from "../../core/events/excerpt.js";
import type { Json, JsonObject } from "../../core/events/json.js";
import { remember } from "../../core/facts/bounded.js";
import type { Observed } from "../scan/scanner.js";

/** Far more than a scan remembers when it looks for duplicates. */
const MAX_EVENT_IDS = 100_000;
/** Room for a suffix such as `~12`. */
const SUFFIX_CHARS = 8;

/** Names that were unique within their files, and must now be so in one. The first to use a name keeps it. */
class SharedNames {
  private readonly uses = new Map<string, number>();
  private readonly scopes = new WeakMap<object, Map<string, string>>();

  of(name: string, scope: object, maxLength: number): string {
    const known = this.scopes.get(scope) ?? new Map<string, string>();
    this.scopes.set(scope, known);
    let unique = known.get(name);
    if (unique !== undefined) return unique;
    unique = name;
    let uses = this.uses.get(name) ?? 1;
    while (this.uses.has(unique) || unique.length > maxLength)
      unique = `${cut(name, maxLength - SUFFIX_CHARS)}~${++uses}`;
    this.uses.set(unique, 1).set(name, uses);
    known.set(name, unique);
    return unique;
  }
}

/** Turns the events of a scan into ones that can stand in a single file and give the same findings there. */
export class ConvertedEvents {
  private readonly agents = new SharedNames();
  private readonly runs = new SharedNames();
  private readonly sessions = new SharedNames();
  private readonly eventIds = new Map<string, number>();
  private readonly settings = new Map<Settings, Settings>();

  constructor(private readonly maxPayloadChars = Number.POSITIVE_INFINITY) {}

  convert({ event, outcome, agent, rules, scope }: Observed): JsonObject {
    const settings = this.uncut(rules.settings);
    const { maxNameLength } = settings.limits;
    const sealed = sealEvent(outcome, settings);
    const renamed = (names: SharedNames, name: Json | undefined): string | undefined =>
      typeof name === "string" ? names.of(name, scope, maxNameLength) : undefined;
    const names = {
      // An agent is the same in every file, but one that is named after a path may be too long.
      agent: this.agents.of(agent, this, maxNameLength),
      run: renamed(this.runs, sealed.run),
      parent: event.type === "run_start" ? renamed(this.runs, sealed.parent) : undefined,
      parentAgent:
        typeof sealed.parentAgent === "string" ? this.agents.of(sealed.parentAgent, this, maxNameLength) : undefined,
      session: renamed(this.sessions, sealed.session),
      id: event.id === undefined ? undefined : this.eventId(agent, event.id),
    };
    const given = Object.fromEntries(Object.entries(names).flatMap(([key, name]) => (name ? [[key, name]] : [])));
    return { type: event.type, ...given, ...sealed, ...given };
  }

  /** The scan has dropped the true duplicates, so an id that comes again is another file's. */
  private eventId(agent: string, id: string): string {
    const key = `${agent}\n${id}`;
    const uses = remember(this.eventIds, key, (this.eventIds.get(key) ?? 0) + 1, MAX_EVENT_IDS);
    return uses === 1 ? id : this.eventId(agent, `${id}~${uses}`);
  }

  private uncut(settings: Settings): Settings {
    const { maxPayloadChars } = this;
    const own = this.settings.get(settings) ?? { ...settings, limits: { ...settings.limits, maxPayloadChars } };
    this.settings.set(settings, own);
    return own;
  }
}
