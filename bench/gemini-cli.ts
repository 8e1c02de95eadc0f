import type { Contender } from "./contenders.js";
import { isCall, type Turn, turnsOf } from "./corpus.js";
import { importPeer } from "./peer-packages.js";

interface Request {
  type: "tool_call_request";
  value: { name: string; args: unknown };
}

interface Service {
  reset(promptId: string): void;
  addAndCheck(event: Request): { count: number };
}

/** Its rule for tool calls. `turnStarted` is never called, since it asks a model. */
export async function geminiCli(root: string): Promise<Contender> {
  const { module, version } = await importPeer<{ LoopDetectionService: new (context: object) => Service }>(
    root,
    "@google/gemini-cli-core",
    "dist/src/services/loopDetectionService.js",
  );
  // With usage statistics on, each detection would be sent to its telemetry.
  const config = { getDisableLoopDetection: (): boolean => false, getUsageStatisticsEnabled: (): boolean => false };
  const service = new module.LoopDetectionService({ config });
  const detects = (requests: readonly Request[]): boolean => {
    service.reset("turn");
    let isLoop = false;
    for (const request of requests) isLoop = service.addAndCheck(request).count > 0 || isLoop;
    return isLoop;
  };
  return {
    name: `Gemini CLI ${version}`,
    judge(trace) {
      // The call at which it detects a loop is dropped, which is a block.
      const isLoop = turnsOf(trace).map(requestsOf).some(detects);
      return { any: isLoop, repeating: isLoop, halted: isLoop };
    },
    workload(turns) {
      const inputs = turns.map(requestsOf);
      return () => inputs.map(detects);
    },
  };
}

function requestsOf(turn: Turn): Request[] {
  return turn
    .filter(isCall)
    .map(({ event, args }) => ({ type: "tool_call_request", value: { name: event.tool, args } }));
}
