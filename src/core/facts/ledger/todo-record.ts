import type { Place } from "../checks/check-record.js";
import type { FinishedCall } from "../finished-call.js";
import { applyTodoChange, countTodos, type TodoList } from "../todo-list.js";

/** The to-do list of a turn. A subagent may do an item and tick it off. */
export interface TodoRecord {
  list: TodoList;
  /** Where the top run last changed the list. */
  place?: Place;
  /** The calls that may have done work since the list last changed. */
  callsSince: number;
}

export function recordTodos(
  todos: TodoRecord | undefined,
  { call, succeeded }: FinishedCall,
  { id, parent }: { id: string; parent?: string },
): TodoRecord | undefined {
  if (!succeeded) return todos;
  const [change] = call.facts.todoChanges ?? [];
  // A subagent's whole list is its own.
  if (change && (parent === undefined || change.kind === "merge")) {
    const place = parent === undefined ? { run: id, step: call.step } : todos?.place;
    return { list: applyTodoChange(todos?.list, change), place, callsSince: 0 };
  }
  // One subagent may do any number of items.
  if (todos && call.facts.kind !== "think") todos.callsSince += call.facts.delegates ? countTodos(todos.list).open : 1;
  return todos;
}

/** The last item is often to sum up, which the reply does. */
export function mayBeUnticked({ list, callsSince }: TodoRecord): boolean {
  const { open, started } = countTodos(list);
  return (open === 1 && started === 1) || callsSince >= open;
}
