import { once } from "node:events";
import { parentPort, Worker, workerData } from "node:worker_threads";
import { readCorpus, type Turn, turnsOf } from "./corpus.js";

/**
 * The corpus's turns, read in a thread of its own. Reading runs a scan, and V8 would go on laying out the engine's
 * objects as it learned to there. Neither a peer nor a guarded agent has that behind it.
 */
export async function readTurnsApart(folder: string): Promise<Turn[]> {
  const worker = new Worker(new URL(import.meta.url), { workerData: { turnsIn: folder } });
  const [turns] = await once(worker, "message");
  await worker.terminate();
  return turns;
}

if (workerData?.turnsIn !== undefined) parentPort?.postMessage((await readCorpus(workerData.turnsIn)).flatMap(turnsOf));
