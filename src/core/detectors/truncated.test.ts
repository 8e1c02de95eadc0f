import { call, detectorTable, end, start } from "../../../test/scenario.js";

const response = (fields) => ({ type: "model_response", ...fields });
const cutOff = response({ finishReason: "length", outputTokens: 64, maxTokens: 64 });

detectorTable("truncated", {
  fires: [
    {
      name: "when the last response was cut off",
      script: [start(), cutOff, end()],
      findings: [
        { severity: "medium", steps: [2], evidence: { finishReason: "length", outputTokens: 64, maxTokens: 64 } },
      ],
    },
    ...["max_tokens", "MAX_TOKENS", "max_output_tokens", "maxTokens", "FinishReason.MAX_TOKENS", "model_length"].map(
      (finishReason) => ({ name: `on the reason ${finishReason}`, script: [response({ finishReason }), end()] }),
    ),
    {
      name: "when all tokens were used and no reason is given",
      script: [response({ outputTokens: 64, maxTokens: 64 }), end()],
    },
    {
      name: "when all tokens were used and the reason is unknown",
      script: [response({ finishReason: "unknown", outputTokens: 64, maxTokens: 64 }), end()],
    },
    { name: "when only calls follow", script: [cutOff, call("read", {}), end()] },
    { name: "on a failed run", script: [cutOff, end({ status: "error" })] },
  ],
  quiet: [
    { name: "when the model went on afterwards", script: [cutOff, response({ finishReason: "stop" }), end()] },
    { name: "one token below the limit", script: [response({ outputTokens: 63, maxTokens: 64 }), end()] },
    { name: "when it stopped by itself at the limit", script: [{ ...cutOff, finishReason: "stop" }, end()] },
    { name: "on a limit of zero, which means none", script: [response({ outputTokens: 9, maxTokens: 0 }), end()] },
    { name: "on a content filter", script: [response({ finishReason: "content_filter" }), end()] },
    { name: "while the run is open", script: [cutOff] },
    { name: "on a cancelled run", script: [cutOff, end({ status: "cancelled" })] },
  ],
});
