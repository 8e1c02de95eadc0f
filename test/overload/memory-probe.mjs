// Loaded into a child process, it tells the parent how much memory the child has used.
import { existsSync, readFileSync } from "node:fs";

const STATUS = "/proc/self/status";

const inMib = (bytes) => Math.round((10 * bytes) / 2 ** 20) / 10;

export function memoryInMib() {
  globalThis.gc();
  // On Linux, maxRSS starts from the size of the parent.
  const peakKib = existsSync(STATUS)
    ? Number(/VmHWM:\s*(\d+)/.exec(readFileSync(STATUS, "utf8"))[1])
    : process.resourceUsage().maxRSS;
  const { heapUsed, external, rss } = process.memoryUsage();
  return { heap: inMib(heapUsed), buffers: inMib(external), rss: inMib(rss), peakRss: inMib(peakKib * 1024) };
}

process.on("message", () => process.send(memoryInMib()));
process.channel?.unref();
