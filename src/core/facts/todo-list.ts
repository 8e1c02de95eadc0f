import { isObject, type Json } from "../events/json.js";
import type { FactTypes } from "./stored-facts.js";
import { shortHash } from "./text/short-hash.js";
import { wordSet, wordsOf } from "./text/words.js";

/** What a call does to the agent's own to-do list: replace the `list`, `merge` new states into it, or `add` one item. */
export interface TodoChange {
  kind: "list" | "merge" | "add";
  /** For each item, its state and then a hash of its id: "W" for waiting, "S" for started, and "C" for closed. */
  items: string;
}

export const TODO_CHANGE_TYPES: FactTypes<TodoChange> = { kind: ["list", "merge", "add"], items: "string" };

const LIST_FIELDS = ["todos", "plan", "todoList", "todo_list", "tasks", "items", "steps"];
const WAITING = wordSet("pending todo notstarted open");
const STARTED = wordSet("inprogress active doing started");
const MAX_ITEMS = 200;

/** What a tool's name says that it does to the agent's own list. `create_task` alone may be a person's tracker. */
export function readTodoName(name: string): TodoChange["kind"] | undefined {
  if (name === "TaskCreate") return "add";
  if (name === "TaskUpdate") return "merge";
  const words = wordsOf(name).join("");
  return /^(?:todo(?:s|list)?(?:write|update)?|(?:write|update|set|manage)(?:todos|todolist|plan))$/.test(words)
    ? "list"
    : undefined;
}

export function todoChange(kind: TodoChange["kind"], args: Json | undefined): TodoChange | undefined {
  if (!isObject(args)) return undefined;
  if (kind === "add") return { kind, items: "" };
  if (kind === "merge") return args.status === undefined ? undefined : { kind, items: itemOf(args, 0) };
  const list = LIST_FIELDS.map((field) => args[field]).find(Array.isArray);
  if (list === undefined) return undefined;
  const items = list.slice(0, MAX_ITEMS).filter(isObject).map(itemOf).join("");
  return { kind: args.merge === true ? "merge" : "list", items };
}

/** Any state that is not known to be open, such as "cancelled" or "blocked", counts as closed. */
function itemOf({ status, id, taskId }: Record<string, unknown>, index: number): string {
  const word = typeof status === "string" ? wordsOf(status).join("") : "";
  return (WAITING.has(word) ? "W" : STARTED.has(word) ? "S" : "C") + shortHash(String(taskId ?? id ?? index));
}

export interface TodoList {
  /** As in `TodoChange`. */
  items: string;
  /** How many were added one by one. Their ids show only once their states change. */
  added: number;
}

export function applyTodoChange(list: TodoList | undefined, { kind, items }: TodoChange): TodoList {
  const { items: earlier = "", added = 0 } = list ?? {};
  if (kind === "list") return { items, added: 0 };
  if (kind === "add") return { items: earlier, added: added + 1 };
  const kept = itemsOf(earlier).filter((item) => !itemsOf(items).some((each) => each.slice(1) === item.slice(1)));
  return { items: [...kept, ...itemsOf(items)].slice(-MAX_ITEMS).join(""), added };
}

export function countTodos({ items, added }: TodoList): { open: number; started: number; total: number } {
  const inState = (state: string): number => itemsOf(items).filter((item) => item.startsWith(state)).length;
  const total = Math.max(Math.min(added, MAX_ITEMS), itemsOf(items).length);
  return { open: total - inState("C"), started: inState("S"), total };
}

function itemsOf(items: string): string[] {
  return items.match(/[WSC][^WSC]+/g) ?? [];
}
