import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe } from "vitest";
import { storeContract } from "../../test/store-contract.js";
import { openStore } from "./open-store.js";

const folder = mkdtempSync(join(tmpdir(), "telltale-store-"));
afterAll(() => rmSync(folder, { recursive: true }));
let files = 0;
const newPath = () => join(folder, `${files++}.db`);

describe("SQLite keeps the contract", () => {
  storeContract(() => {
    const path = newPath();
    return Promise.all([openStore(path), openStore(path)]);
  });
});
