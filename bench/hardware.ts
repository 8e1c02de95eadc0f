import { arch, cpus, totalmem, type } from "node:os";
import { counted } from "../src/core/events/excerpt.js";

export function hardware(): string {
  const machine = `${cpus()[0]?.model.trim()}, ${counted(cpus().length, "core")}, ${Math.round(totalmem() / 2 ** 30)} GiB`;
  return `${machine}, ${type()} ${arch()}, Node ${process.versions.node}`;
}
