/** The config files that are looked for in a folder, in this order. */
export const CONFIG_FILE_NAMES = ["telltale.yaml", "telltale.yml", "telltale.json"];
