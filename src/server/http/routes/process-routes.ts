import * as z from "zod/mini";
import { maybeText, number, text } from "../answer-parts.js";
import * as answers from "../answers.js";
import { Refusal } from "../refusal.js";
import { newProcessIn, readObject, reasonIn } from "../requests/process-bodies.js";
import { flag, limit, oneOf, text as textParameter } from "../requests/queries.js";
import { READ_ROUTE, type Route, route } from "./route.js";

const ALL = "/api/v1/processes";
const ONE = `${ALL}/{name}` as const;
const yes = z.literal(true);

export const PROCESS_ROUTES: Route[] = [
  route({
    ...READ_ROUTE,
    id: "listProcesses",
    path: ALL,
    summary: "Every agent, by name",
    answer: z.object({ processes: z.array(answers.processInfo), total: number }),
    async handle({ views }) {
      const processes = await views.processes();
      return { processes, total: processes.length };
    },
  }),
  route({
    id: "registerProcess",
    method: "POST",
    path: ALL,
    needs: "admin",
    summary: "Register an observed agent before its first event, or deploy and start a process that has a model",
    body: "NewProcess",
    status: 201,
    answer: answers.processInfo,
    refusals: ["conflict", "invalid_config"],
    async handle(call) {
      const { name, change, definition } = newProcessIn(await readObject(call), call.fleet.settings.limits);
      if (definition) await call.supervision.deploy(definition, change);
      else if (!(await call.fleet.watch(name, change)))
        throw new Refusal("conflict", `The agent "${name}" exists already.`);
      return call.views.process(name);
    },
  }),
  route({
    ...READ_ROUTE,
    id: "getProcess",
    path: ONE,
    summary: "An agent's state",
    answer: answers.processInfo,
    handle: ({ views, params }) => views.process(params.name),
  }),
  route({
    id: "deleteProcess",
    method: "DELETE",
    path: ONE,
    needs: "admin",
    summary: "Forget an agent, with its runs, findings, notifications and queue",
    status: 204,
    async handle({ supervision, params }) {
      await supervision.remove(params.name);
      return new Response(null, { status: 204 });
    },
  }),
  route({
    id: "suspendProcess",
    method: "POST",
    path: `${ONE}/suspend`,
    needs: "admin",
    summary:
      "Suspend an agent. An observed one learns of that from the answer to its next batch. A warning says if nothing will obey it",
    body: "Suspension",
    answer: z.object({ name: text, suspended: yes, warning: maybeText }),
    refusals: ["conflict"],
    async handle(call) {
      const { name } = call.params;
      const reason = reasonIn(await readObject(call, {}));
      await (call.supervision.find(name)?.suspend(reason) ?? call.fleet.pause(name, reason));
      return { name, suspended: true as const, warning: (await call.views.process(name)).pause_warning };
    },
  }),
  route({
    id: "resumeProcess",
    method: "POST",
    path: `${ONE}/resume`,
    needs: "admin",
    summary: "Resume an agent",
    answer: z.object({ name: text, resumed: yes }),
    refusals: ["conflict"],
    async handle({ fleet, supervision, params: { name } }) {
      await (supervision.find(name)?.resume() ?? fleet.resume(name));
      return { name, resumed: true as const };
    },
  }),
  route({
    ...READ_ROUTE,
    id: "getAnomalies",
    path: `${ONE}/health/anomalies`,
    summary: "The anomalies since the list was last cleared, oldest first; or with open=true, those that are open",
    query: z.object({ open: flag() }),
    answer: z.object({ name: text, anomalies: z.array(answers.anomaly), count: number }),
    async handle({ views, query, params: { name } }) {
      const anomalies = await views.anomalies(name, query.open);
      return { name, anomalies, count: anomalies.length };
    },
  }),
  route({
    id: "clearAnomalies",
    method: "DELETE",
    path: `${ONE}/health/anomalies`,
    needs: "admin",
    summary: "Clear the list of anomalies. That does not resume the agent",
    answer: z.object({ name: text, anomalies_cleared: number }),
    handle: async ({ fleet, params: { name } }) => ({ name, anomalies_cleared: await fleet.clearAnomalies(name) }),
  }),
  route({
    ...READ_ROUTE,
    id: "getJournal",
    path: `${ONE}/journal`,
    summary: "The newest entries of an agent's journal, oldest first",
    query: z.object({ type: textParameter("an entry type"), limit: limit(100), level: oneOf("checkpoint", "full") }),
    answer: z.object({
      name: text,
      entries: z.array(answers.journalEntry),
      count: number,
      truncated: z.optional(z.boolean()),
    }),
    async handle({ views, query, params: { name } }) {
      const { entries, truncated } = await views.journalPage(name, query);
      return { name, entries, count: entries.length, truncated };
    },
  }),
];
