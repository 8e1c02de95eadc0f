import type { Scorecard } from "../../core/engine/agent/scorecard.js";
import type { NoticeData, NoticeOrigin } from "../../core/engine/notice.js";

/** What a supervised process emits beside a monitor's events. */
export interface LifecycleEvents {
  "process.started": NoticeOrigin;
  "process.stopped": NoticeOrigin;
  "process.failed": NoticeOrigin & { reason: string };
  /** By a person, the restart policy or self-healing. */
  "process.restarted": NoticeOrigin & { reason: string };
}

/** What a server tells its listeners and its stream, with the data of each. */
export interface ServerEvents extends NoticeData, LifecycleEvents {
  /** The status is healthy again. */
  "health.healthy": Scorecard;
}
