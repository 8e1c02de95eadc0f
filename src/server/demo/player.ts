import type { Fleet } from "../fleet/fleet.js";
import type { ScriptedAgent } from "./scripted-agent.js";
import { type Playback, ScriptedRun } from "./scripted-run.js";

const FIRST_RUN = 101;

/** Plays one agent's runs, first in the past and then live. */
export class Player {
  private runs = 0;

  constructor(
    readonly agent: ScriptedAgent,
    private readonly fleet: Fleet,
  ) {}

  async isSuspended(): Promise<boolean> {
    return (await this.fleet.store.getAgent(this.agent.name))?.reading.state === "suspended";
  }

  playRun(playback: Playback, isFaulty: boolean): Promise<void> {
    const { agent } = this;
    const number = this.runs++;
    const run = new ScriptedRun(playback, agent.name, `${agent.runPrefix}-${FIRST_RUN + number}`);
    return run.play(() => agent.play(run, { number, isFaulty }));
  }
}
