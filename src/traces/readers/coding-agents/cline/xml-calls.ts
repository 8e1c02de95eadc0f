import type { JsonObject } from "../../../../core/events/json.js";

// Without native tool calls, Cline and Roo have the model write each call into its text, as an element named after the tool.

const TOOLS = [
  "execute_command read_file write_to_file replace_in_file apply_diff apply_patch insert_content search_and_replace",
  "search_files list_files list_code_definition_names codebase_search browser_action web_fetch web_search",
  "use_mcp_tool access_mcp_resource load_mcp_documentation fetch_instructions use_skill use_subagents run_slash_command",
  "ask_followup_question attempt_completion plan_mode_respond plan_mode_response act_mode_respond",
  "new_task new_rule switch_mode update_todo_list summarize_task condense",
].flatMap((line) => line.split(" "));
const OPENING = new RegExp(`<(${TOOLS.join("|")})>(?=\\s*<)`, "g");

/** Splits a text into its words and its calls, which are given as blocks of Anthropic's API. */
export function withXmlCalls(text: string): JsonObject[] {
  const blocks: JsonObject[] = [];
  let from = 0;
  for (const { 0: tag, 1: name = "", index } of text.matchAll(OPENING)) {
    if (index < from) continue;
    const end = text.indexOf(`</${name}>`, index);
    // The client does not run a call that was cut off.
    if (end === -1) break;
    blocks.push({ type: "text", text: text.slice(from, index).trim() });
    blocks.push({ type: "tool_use", name, input: parameters(text.slice(index + tag.length, end)) });
    from = end + tag.length + 1;
  }
  return [...blocks, { type: "text", text: text.slice(from).trim() }];
}

function parameters(xml: string): JsonObject {
  const found: [string, string][] = [];
  let from = 0;
  for (const { 0: tag, 1: name = "", index } of xml.matchAll(/<(\w{1,40})>/g)) {
    if (index < from) continue;
    // A file's content may hold its own closing tag.
    const end = name === "content" ? xml.lastIndexOf(`</${name}>`) : xml.indexOf(`</${name}>`, index);
    if (end < index) break;
    found.push([name, xml.slice(index + tag.length, end).trim()]);
    from = end;
  }
  return Object.fromEntries(found);
}
