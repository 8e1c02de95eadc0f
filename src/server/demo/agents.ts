import { digestWriter } from "./cast/digest-writer.js";
import { invoiceSync } from "./cast/invoice-sync.js";
import { releaseBot } from "./cast/release-bot.js";
import { researcher } from "./cast/researcher.js";
import { supportDesk } from "./cast/support-desk.js";
import { testFixer } from "./cast/test-fixer.js";
import type { ScriptedAgent } from "./scripted-agent.js";

/** The agents of a made-up shop for tableware. */
export const CAST: ScriptedAgent[] = [supportDesk, researcher, testFixer, releaseBot, digestWriter, invoiceSync];
