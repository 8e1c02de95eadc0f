import { useLayoutEffect, useState } from "preact/hooks";
import { onChange } from "../data/live.js";
import { Refresher } from "../data/refresher.js";
import { api } from "../data/session.js";
import { type Outline, outlineOf } from "./outline.js";
import { type LoadedRun, NOTHING_LOADED, RunLoader } from "./run-loader.js";

const REST_MS = 500;

/** A run, and those of its subagents that were asked for. */
export class RunTree {
  /** Changes whenever anything in it does. */
  version = 0;
  private readonly loaders = new Map<string, RunLoader>();
  private readonly outlines = new WeakMap<LoadedRun, Outline>();
  private rootLoaded: Promise<void> | undefined;

  constructor(
    readonly agent: string,
    readonly root: string,
    private readonly onChange: (version: number) => void,
  ) {}

  get(run: string): LoadedRun {
    return this.loaders.get(run)?.loaded ?? NOTHING_LOADED;
  }

  outlineOf(run: string): Outline | undefined {
    const loaded = this.get(run);
    if (loaded.summary === undefined) return undefined;
    const outline = this.outlines.get(loaded) ?? outlineOf(loaded.entries, loaded.summary);
    this.outlines.set(loaded, outline);
    return outline;
  }

  /** From a subagent up to the root, without the root, and as far as is known yet. */
  lineageOf(run: string): string[] {
    const lineage = new Set<string>();
    for (let at: string | undefined = run; at !== undefined && at !== this.root && !lineage.has(at); ) {
      lineage.add(at);
      at = this.get(at).summary?.parent;
    }
    return [...lineage];
  }

  /** Begins to read it, unless that has happened. */
  load(run: string): void {
    if (this.loaders.has(run)) return;
    const loader = new RunLoader(
      async (query) => {
        if (run !== this.root) await this.rootLoaded;
        return api().getRun(this.agentOf(run), run, query);
      },
      () => this.onChange(++this.version),
    );
    this.loaders.set(run, loader);
    const loaded = loader.refresh();
    if (run === this.root) this.rootLoaded = loaded;
  }

  /** A subagent may run under another agent's name, which its parent's list of children tells. */
  agentOf(run: string): string {
    const children = [...this.loaders.values()].flatMap(({ loaded }) => loaded.summary?.children ?? []);
    return run === this.root ? this.agent : (children.find((child) => child.run === run)?.agent ?? this.agent);
  }

  /** A subagent that has ended is not asked for again. */
  async refresh(): Promise<void> {
    for (const [run, loader] of this.loaders) {
      const { summary, error } = loader.loaded;
      if (run === this.root || error || summary?.status === "open") await loader.refresh();
    }
  }

  close(): void {
    for (const loader of this.loaders.values()) loader.close();
  }
}

/** Loads the run, and follows it for as long as the view is shown. */
export function useRunTree(agent: string, run: string): RunTree {
  const [, setVersion] = useState(0);
  const [tree] = useState(() => new RunTree(agent, run, setVersion));
  useLayoutEffect(() => {
    const refresher = new Refresher(() => tree.refresh(), REST_MS);
    const unsubscribe = onChange((change) => {
      if (change === "all" || change.includes(tree.agent)) refresher.request();
    });
    tree.load(tree.root);
    return () => {
      unsubscribe();
      refresher.stop();
      tree.close();
    };
  }, [tree]);
  return tree;
}
