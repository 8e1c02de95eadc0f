import { isAbsolute } from "node:path";
import { expect, test } from "vitest";
import { copilotHome } from "./copilot-files.js";

test("Copilot CLI's folder is below this system's home, also under WSL or without HOME", () => {
  expect(copilotHome({ HOME: "/home/ada", USERPROFILE: "/mnt/c/Users/ada" })).toBe("/home/ada/.copilot");
  expect(isAbsolute(copilotHome({}))).toBe(true);
});
