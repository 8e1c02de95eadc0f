import type { AnyEvent } from "../../core/events/event.js";
import type { TraceFile } from "../readers/format.js";

/** Finds the agent of each event. A trace that names no agent is an agent of its own, named after its file. */
export class AgentNames {
  /** The files that an agent has been named after. */
  readonly unnamedFiles: TraceFile[] = [];
  private readonly taken: Set<string>;

  /** `given` is `--agent`, which joins all such traces. A file whose name is taken gives its agent its path. */
  constructor(
    private readonly given: string | undefined,
    taken: readonly string[] = [],
  ) {
    this.taken = new Set(taken);
  }

  /** `ownerOf` gives the agent that has a run of this id in the file's scope. */
  forFile(file: TraceFile, ownerOf: (run: string) => string | undefined): (event: AnyEvent) => string {
    let unnamed = this.given;
    let latest: string | undefined;
    return (event) => {
      // Some writers name the agent only where a run starts.
      const inherited = (): string | undefined => {
        if (event.type === "run_start") return typeof event.parent === "string" ? ownerOf(event.parent) : undefined;
        return event.run === undefined ? latest : ownerOf(event.run);
      };
      latest = event.agent ?? inherited();
      if (latest !== undefined) return latest;
      unnamed ??= this.nameAfter(file);
      latest = unnamed;
      return latest;
    };
  }

  private nameAfter({ name, path }: TraceFile): string {
    const unique = this.taken.has(name) ? path : name;
    this.taken.add(unique);
    this.unnamedFiles.push({ name, path });
    return unique;
  }
}
