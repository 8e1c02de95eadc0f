import { type Activity, isWork, type Kind } from "./activity.js";
import { defined } from "./defined.js";
import { digest } from "./digest.js";

/** The shape of a trace, by span id, oldest first. */
export type SpanTree = Record<string, SpanNode>;

export interface SpanNode {
  id: string;
  /** A `missing` span is known only as someone's parent. Its own `parent`, if it has one, is a guess. */
  kind: Kind | "missing";
  parent?: string;
  /** Equal for two nested spans that record the same model or tool call. */
  work?: string;
  /** The `work` that spans inside this one have already given events for. */
  wraps?: string[];
  /** A span inside this one records the same call, and has filled its own gaps from this one. */
  lent?: true;
  /** The span's events have been emitted. A model's can be before it is folded, if a tool that it called ends first. */
  given?: true;
  folded?: true;
  /** The token total of this agent span was counted, so that of a span inside it which comes late must not be. */
  totalCounted?: true;
}

const MAX_DEPTH = 500;
const MAX_WRAPPED = 16;

export function nodeOf(tree: SpanTree, id: string): SpanNode {
  tree[id] ??= { id, kind: "missing" };
  return tree[id];
}

export function addSpan(tree: SpanTree, { id, parent, meaning }: Activity): void {
  const node = nodeOf(tree, id);
  if (node.kind !== "missing") return;
  delete node.parent;
  const above = parent === undefined ? [] : lineage(tree, parent);
  const closesCircle = above.includes(node);
  const wrongGuess = closesCircle ? above.find((other) => other !== node && other.kind === "missing") : undefined;
  delete wrongGuess?.parent;
  const work = meaning.kind === "tool" ? digest(meaning.tool, 8) : meaning.kind === "model" ? "model" : undefined;
  Object.assign(node, defined({ kind: meaning.kind, parent: closesCircle && !wrongGuess ? undefined : parent, work }));
}

/** A span and its ancestors, up to the root or the first that is missing. */
export function lineage(tree: SpanTree, id: string): SpanNode[] {
  const nodes: SpanNode[] = [];
  for (let next: string | undefined = id; next !== undefined && nodes.length < MAX_DEPTH; ) {
    const node = nodeOf(tree, next);
    nodes.push(node);
    next = node.parent;
  }
  return nodes;
}

export function topOf(tree: SpanTree, id: string): SpanNode {
  return lineage(tree, id).at(-1) ?? nodeOf(tree, id);
}

/** The span that stands for a span's run: the nearest agent span, else the top of its lineage. */
export function ownerOf(tree: SpanTree, id: string): SpanNode {
  return lineage(tree, id).find((node) => node.kind === "agent") ?? topOf(tree, id);
}

export function isInCountedTotal(tree: SpanTree, id: string): boolean {
  return lineage(tree, id).some((node) => node.totalCounted);
}

/** The ancestors of a span that do work in the same run, nearest first. */
export function enclosingWork(tree: SpanTree, id: string): SpanNode[] {
  const above = lineage(tree, id).slice(1);
  const agent = above.findIndex((node) => node.kind === "agent");
  return (agent === -1 ? above : above.slice(0, agent)).filter((node) => isWork(node.kind));
}

/** Tells a span's parent, which may not have come yet, what work is already counted beneath it. */
export function reportToParent(tree: SpanTree, node: SpanNode): void {
  const isLink = node.kind === "chain" || node.kind === "other";
  const counted = isLink ? node.wraps : node.work && [node.work];
  if (!counted || node.parent === undefined) return;
  const parent = nodeOf(tree, node.parent);
  parent.wraps = [...new Set([...(parent.wraps ?? []), ...counted])].slice(0, MAX_WRAPPED);
}
