// What needs a file system. The root entry point loads no `node:` module, so that it runs at the edge too.
export { type LoadConfigOptions, loadConfig } from "./guard/monitor/load-config.js";
