import { digestWriter } from "./agents/digest-writer.js";
import { invoiceSync } from "./agents/invoice-sync.js";
import { releaseBot } from "./agents/release-bot.js";
import { researcher } from "./agents/researcher.js";
import { supportDesk } from "./agents/support-desk.js";
import { testFixer } from "./agents/test-fixer.js";
import type { ScriptedAgent } from "./scripted-agent.js";

/** The agents of a made-up shop for tableware. */
export const DEMO_AGENTS: ScriptedAgent[] = [supportDesk, researcher, testFixer, releaseBot, digestWriter, invoiceSync];
