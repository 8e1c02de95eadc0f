import { expect, it } from "vitest";
import { agentName, shortRunId } from "./names.js";

it.each([
  ["/home/ann/shop/", "codex/shop"],
  ["C:\\Users\\ann\\shop", "codex/shop"],
  ["/home/ann/shop/.claude/worktrees/fix-cart", "codex/shop"],
  ["/", "codex"],
  [undefined, "codex"],
])("names the agent of %s", (folder, name) => expect(agentName("codex", folder)).toBe(name));

it("keeps a name within the limit", () => expect(agentName("codex", "x".repeat(300))).toHaveLength(200));

it("tells apart the first turns of two sessions", () => expect(shortRunId("1", "a")).not.toBe(shortRunId("1", "b")));
