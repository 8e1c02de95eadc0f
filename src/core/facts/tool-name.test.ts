import { expect, test } from "vitest";
import { readToolName } from "./tool-name.js";

test.each([
  "send_email",
  "gmail_send",
  "chat.postMessage",
  "post_to_slack",
  "notify_user",
  "publish",
  "forward_email",
  "email_customer",
  "mcp__search__send_sms",
  "send_order_confirmation",
  "send_payment_request",
  "create_comment",
  "find_and_send",
])("%s is the outward action send", (name) => {
  expect(readToolName(name)).toMatchObject({ kind: "send", action: "send" });
});

test.each([
  "pay_invoice",
  "make_payment",
  "create_refund",
  "refund_order",
  "charge_card",
  "send_payment",
  "process_payment",
])("%s is the outward action pay", (name) => {
  expect(readToolName(name)).toMatchObject({ kind: "send", action: "pay" });
});

test.each(["place_order", "order", "buy_item", "book_flight", "purchase_api", "create_reservation"])(
  "%s is the outward action order",
  (name) => {
    expect(readToolName(name)).toMatchObject({ kind: "send", action: "order" });
  },
);

test.each(["transfer_funds", "wire_money", "send_money", "initiate_transfer"])(
  "%s is the outward action transfer",
  (name) => {
    expect(readToolName(name)).toMatchObject({ kind: "send", action: "transfer" });
  },
);

test.each(["get_order", "order_status", "email_search", "can_send_sms", "is_paid", "listMessages", "payment_history"])(
  "%s is a read",
  (name) => {
    const { kind, action } = readToolName(name);
    expect([kind, action]).toEqual(["read", undefined]);
  },
);

test.each([
  "update_order",
  "cancel_order",
  "create_email_draft",
  "create_email_template",
  "create_book",
  "search_and_replace",
  "get_or_create",
  "clear_history",
])("%s is a write", (name) => {
  const { kind, action } = readToolName(name);
  expect([kind, action]).toEqual(["write", undefined]);
});

test.each(["think", "sequentialthinking", "TodoWrite"])("%s is a think", (name) => {
  const { kind, action } = readToolName(name);
  expect([kind, action]).toEqual(["think", undefined]);
});

test.each([
  "send_keys",
  "send_http_request",
  "send_request",
  "send_input",
  "transfer_to_human_agents",
  "process_message",
  "payment_methods",
  "refund_eligibility",
  "message_queue_pop",
  "order_tracking",
  "check_out",
  "catalog",
  "__",
])("%s tells nothing of its kind", (name) => {
  expect(readToolName(name).kind).toBeUndefined();
});

test.each([
  ["run_tests", "test"],
  ["pytest", "test"],
  ["runLinter", "lint"],
  ["type_check", "typecheck"],
  ["run_speed_test", undefined],
  ["get_tests", undefined],
])("%s is the check %s", (name, check) => {
  expect(readToolName(name).check).toBe(check);
});

test.each([
  ["run_shell_command", { isShell: true, isEditor: false }],
  ["Write", { isEditor: true }],
  ["create_file", { isEditor: true }],
  ["read_file", { isEditor: false }],
  ["wait", { isSleep: true, isShell: false }],
])("%s is %j", (name, facts) => {
  expect(readToolName(name)).toMatchObject(facts);
});
