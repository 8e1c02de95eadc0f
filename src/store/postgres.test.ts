import { describeWithPostgres } from "../../test/programs.js";
import { storeContract } from "../../test/store-contract.js";
import { openStore } from "./open-store.js";

describeWithPostgres("PostgreSQL keeps the contract", (postgres) => {
  storeContract(() => {
    const url = postgres.newStoreUrl();
    return Promise.all([openStore(url), openStore(url)]);
  });
});
