import { test } from "vitest";
import { describeClient } from "./client.js";
import { codexWithFunctions as codex } from "./codex.js";
import { expectRuns, play } from "./play.js";
import { scenarios } from "./scenarios.js";

describeClient(codex, () => {
  scenarios(codex, {
    failingEdit: { verdicts: "- - nudge nudge block block stop", run: "stopped repeated_failure stuck" },
    hearsStop: true,
  });

  test("a failure of the API ends the run as an error", async () => {
    const played = await play(codex, {
      *main() {
        yield codex.shell("ls");
        return { httpStatus: 400, text: "The prompt is malformed" };
      },
    });
    expectRuns(played, "error");
  });
});
