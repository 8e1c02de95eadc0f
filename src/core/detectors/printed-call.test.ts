import { call, detectorTable, end, start } from "../../../test/scenario.js";

const JSON_CALL = '{"name": "get_weather", "arguments": {"city": "Oslo"}}';
const TAGGED = `<tool_call>\n${JSON_CALL}\n</tool_call>`;
const fenced = (code: string, language = "") => `\`\`\`${language}\n${code}\n\`\`\``;
const run = (reply: string, before: object = [], input = "Will it rain in Oslo?") => [
  start({ input }),
  before,
  end({ reply }),
];
const usesTool = call("get_weather", { city: "Bergen" });
const prompt = (text: string) => ({ type: "prompt", text });
/** Each reply is judged with its words, and without them. */
const cases = (replies: Record<string, string>, before: object = []) =>
  Object.entries(replies).flatMap(([name, reply]) => [
    { name: `on ${name}`, script: run(reply, before) },
    { name: `on ${name}, under capture: none`, config: { capture: "none" }, script: run(reply, before) },
  ]);

const NEEDS_THE_TOOL = {
  "a function call": 'get_weather(city="Oslo")',
  "an element named for the tool": "<get_weather>\n<city>Oslo</city>\n</get_weather>",
  "an action with its input": '{"action": "get_weather", "action_input": {"city": "Oslo"}}',
};

detectorTable("printed_call", {
  fires: [
    ...cases({
      "invoke tags": 'One moment.\n<invoke name="shell">\n<parameter name="command">ls</parameter>\n</invoke>',
      "tagged JSON": TAGGED,
      "tagged JSON in mid-line": `Let me check the date format: ${TAGGED}`,
      "tagged JSON and more words": `${TAGGED}\nI am waiting for the result.`,
      "a call that is cut off": '<tool_call>\n{"name": "write_file", "arguments": {"text": "```js\\nlet a',
      "keys and values in tags":
        "<tool_call>get_weather\n<arg_key>city</arg_key><arg_value>Oslo</arg_value></tool_call>",
      "a function tag": "<function=get_weather>\n<parameter=city>Oslo</parameter>\n</function>",
      "harmony tokens": '<|start|>assistant<|channel|>commentary to=functions.get_weather <|message|>{"a":1}<|call|>',
      "harmony without its tokens": 'We need the weather.assistantcommentary to=functions.get_weather json{"a":1}',
      "DeepSeek's markup": '<｜DSML｜tool_calls>\n<｜DSML｜invoke name="get_weather">',
      "Kimi's tokens": "<|tool_calls_section_begin|><|tool_call_begin|>functions.get_weather:0",
      "Mistral's marker": `[TOOL_CALLS][${JSON_CALL}]`,
      "Llama's tag": `<|python_tag|>${JSON_CALL}`,
      "Gemini's block": fenced('print(get_weather(city="Oslo"))', "tool_code"),
      "bare JSON": JSON_CALL,
      "two calls in JSON": `${JSON_CALL}\n${JSON_CALL}`,
      "announced JSON in a block": `I'll look it up.\n${fenced(JSON_CALL, "json")}`,
      "the API's own JSON": '{"tool_calls": [{"type": "function", "function": {"name": "ls", "arguments": "{}"}}]}',
      "a list of function calls": '[get_weather(city="Oslo")]',
      "an announced function call": 'Let me look.\nget_weather(city="Oslo")',
      "a ReAct step": 'Thought: I need the forecast.\nAction: get_weather\nAction Input: {"city": "Oslo"}',
    }),
    ...cases(NEEDS_THE_TOOL, usesTool),
    { name: "on markup from an agent that answers in JSON", script: run(TAGGED, prompt("Answer in JSON.")) },
    { name: "on its own tool from that agent", script: run(JSON_CALL, [prompt("Answer in JSON."), usesTool]) },
  ],
  quiet: [
    ...cases(NEEDS_THE_TOOL),
    ...cases(
      {
        "markup in a block": `It looks like this:\n${fenced(TAGGED)}\nThe server parses it.`,
        "markup in a block at the end": `The parser expects:\n${fenced(TAGGED)}`,
        "markup in backticks": 'The parser now accepts `<invoke name="x">` too.',
        "markup as an example": `For example:\n${TAGGED}`,
        "markup in a sentence": "Mistral puts [TOOL_CALLS] before each call.",
        "markup in a quotation": `The log has this line:\n> <function=get_weather>{}</function>`,
        "JSON as an example": `You can call it with:\n${fenced(JSON_CALL, "json")}`,
        "a record": '{"name": "Ada Lovelace", "parameters": {"born": 1815}}',
        "a decision in JSON": '{"action": "refund", "params": {"order": 7}}',
        "a tool's definition": '{"name": "get_weather", "parameters": {"type": "object", "properties": {}}}',
        "a line of code": fenced("sorted(items, key=len)", "python"),
        "an answer in XML": "<forecast>\n<rain>yes</rain>\n</forecast>",
        "a tool's name in a sentence": "I called get_weather(city=Oslo) and it will rain (all day)",
      },
      usesTool,
    ),
    { name: "when the request asks for JSON", script: run(JSON_CALL, usesTool, "Give me the call as JSON.") },
    {
      name: "when the system prompt asks for JSON",
      config: { capture: "none" },
      script: run(JSON_CALL, prompt("Route the request. Answer in JSON.")),
    },
    { name: "when the system prompt teaches the markup", script: run(TAGGED, prompt(`Call tools so:\n${TAGGED}`)) },
    {
      name: "on the answer of an agent that acts in code",
      script: run('final_answer("Yes")', call("final_answer", {})),
    },
    { name: "on a run that failed", script: [end({ status: "error", reply: TAGGED })] },
  ],
});
