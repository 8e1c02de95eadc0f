import { adapterContract, type Driver, MAX_TURNS, type Played } from "../../../test/adapter-contract.js";
import { batchEnd, type Client, denialIn, sessionOf } from "../../../test/hook-clients.js";
import { copilotSession, opencodeSession } from "../../../test/played-clients.js";
import { serve } from "../../../test/serve.js";

/** Plays the client. What was recorded is read from a real server, to which the hook forwards. */
function driverOf(client: Client): Driver {
  return async ({ prompt, model, tools }) => {
    const { url, request } = await serve();
    const session = sessionOf(client, { env: { TELLTALE_URL: url } });
    const played: Played = { told: [], ran: [], runs: [] };
    let heard = [prompt];
    let isHalted = false;
    const take = (output) => {
      heard.push(output.hookSpecificOutput?.additionalContext ?? output.reason ?? "");
      isHalted ||= client !== "codex" && output.continue === false;
      return output;
    };

    take(await session.send(session.prompt(prompt)));
    for (let turn = 0; turn < MAX_TURNS && !isHalted; turn++) {
      played.told.push(heard.join("\n"));
      heard = [];
      const move = model(played.told[turn], turn);
      if (move.reply !== undefined) {
        const { decision, reason } = await session.send(session.reply(move.reply));
        if (decision === undefined) break;
        heard.push(reason);
        continue;
      }
      const uses = move.calls.map(({ tool, args }) => session.use(tool, args));
      const shown: (string | undefined)[] = [];
      for (const use of uses) shown.push(denialIn(client, take(await session.send(session.before(use)))));
      for (const [index, call] of move.calls.entries()) {
        if (shown[index] !== undefined) continue;
        played.ran.push(call);
        let exitCode = 0;
        try {
          shown[index] = tools[call.tool](call.args, turn);
        } catch (error) {
          [shown[index], exitCode] = [error.message, 1];
        }
        take(await session.finish(uses[index], shown[index], exitCode));
      }
      heard.push(...shown);
      if (client === "claude-code") take(await session.send(batchEnd(...uses.map((use, at) => [use, shown[at]]))));
    }
    await session.send({ hook_event_name: "SessionEnd" });
    return { ...played, runs: await recordedRuns(request) };
  };
}

function sessionDriver(start: typeof copilotSession | typeof opencodeSession): Driver {
  return async ({ prompt, model, tools }) => {
    const { url, request } = await serve();
    const session = start({ TELLTALE_URL: url });
    const played: Played = { told: [], ran: [], runs: [] };
    await session.prompt(prompt);
    let heard: string | undefined = prompt;
    for (let turn = 0; turn < MAX_TURNS && heard !== undefined; turn++) {
      const added = await session.request();
      if (added === undefined) break;
      played.told.push(`${heard}\n${added}`);
      const { reply, calls } = model(played.told[turn], turn);
      if (reply !== undefined) {
        heard = await session.reply(reply);
        continue;
      }
      const outcomes = await session.call(
        calls.map((call) => ({ ...call, run: () => tools[call.tool](call.args, turn) })),
      );
      played.ran.push(...calls.filter((_call, index) => outcomes[index].hasRun));
      heard = outcomes.map(({ shown }) => shown).join("\n");
    }
    await session.end();
    return { ...played, runs: await recordedRuns(request) };
  };
}

async function recordedRuns(request): Promise<Played["runs"]> {
  const { items: findings } = (await request("GET", "/api/v1/findings")).body;
  return (await request("GET", "/api/v1/runs")).body.items.map(({ status, failedToolCalls }) => ({
    status,
    findings: findings.map(({ type }) => type),
    failedCalls: failedToolCalls,
  }));
}

adapterContract("Claude Code", driverOf("claude-code"));
adapterContract("Codex", driverOf("codex"), {
  cannot: { halt: "No hook can end a turn, so every further call is denied until the model gives up" },
});
adapterContract("Gemini CLI", driverOf("gemini-cli"));
adapterContract("Copilot CLI", sessionDriver(copilotSession), {
  cannot: {
    halt: "A hook that denies a call cannot end the turn, so every further call is denied until the model gives up",
  },
});
adapterContract("OpenCode", sessionDriver(opencodeSession));
