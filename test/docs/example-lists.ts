// Where each example of the README and the pages runs, or why it does not. Blocks go by their ids in pages.ts.

const numbered = (kind: string, count: number) => Array.from({ length: count }, (_, index) => `${kind} ${index + 1}`);

/** By test file. A shell block that is in neither list is taken line by line, and each line needs a trial in commands/. */
export const RUN_BY: Record<string, string[]> = {
  "src/guard/hooks/answer-hook.test.ts": ["hooks yaml 1"],
  "src/server/http/docs.test.ts": ["server sh 2", "server sh 3", "server python 1", "api sh 1", "api sh 2"],
  "test/docs/adapters-page.test.ts": numbered("adapters ts", 4),
  "test/docs/client-page.test.ts": numbered("client ts", 2),
  "test/docs/commands/lines.test.ts": ["mcp json 1", "reports yaml 1"],
  "test/docs/commands/outputs.test.ts": [
    "notifications yaml 1",
    "notifications console 1",
    "tuning yaml 1",
    "tuning text 1",
    "manifests text 1",
  ],
  "test/docs/commands/scripts.test.ts": [
    ...numbered("manifests yaml", 3),
    "manifests sh 1",
    "runtime sh 1",
    "server sh 4",
    "backup sh 2",
    "operations sh 1",
  ],
  "test/docs/examples.test.ts": [
    ...[...numbered("library ts", 4), "guard ts 1", "configuration ts 1", "scorecards ts 1", "incidents ts 1"],
    ...["metrics ts 1", "server ts 1", "configuration text 1", "events jsonl 1"],
    // To run a config or a file of labels is to load it.
    ...[
      ...numbered("configuration yaml", 3),
      ...numbered("guard yaml", 2),
      "costs yaml 1",
      "notifications yaml 2",
      "notifications yaml 3",
    ],
    ...["runtime yaml 1", "scorecards yaml 1", "server yaml 1", "benchmarks csv 1", "tuning csv 1", "tuning json 1"],
  ],
  "test/docs/fragments.test.ts": ["notifications ts 1", "reports ts 1", "runtime js 2"],
  "test/docs/getting-started.test.ts": [
    ...numbered("getting-started sh", 8).slice(1),
    ...["getting-started text 1", "getting-started js 1", "getting-started yaml 1"],
  ],
  "test/docs/readme.test.ts": ["README sh 1", "README text 1", "README ts 1"],
  "test/e2e/adapter-examples.test.ts": ["adapters sh 1"],
  "test/e2e/doctor.test.ts": ["doctor text 1"],
  "test/e2e/supervise.test.ts": ["runtime js 1"],
  "test/metrics/real-prometheus.test.ts": ["metrics promql 1"],
  "test/python/docs.test.ts": ["README python 1", ...numbered("python python", 4), "python sh 2"],
};

/** By reason: whole blocks, and single lines of shell. */
export const NOT_RUN: Record<string, string[]> = {
  "It installs from the npm registry. `npm run check:install` tries both ways to install.": [
    "getting-started sh 1",
    "installing sh 1",
    "installing sh 2",
    "npm ci",
  ],
  "It installs from PyPI. `npm run check:install` tries all three ways.": ["python sh 1"],
  "It is this suite, or in the workflow the user's own.": ["npm test"],
  "It starts Claude Code. real-exports.test.ts reads what the client sent under these variables.": [
    "opentelemetry sh 2",
  ],
  "It builds and starts containers. test/replicas/deploy.test.ts checks their files.": ["operations sh 2"],
  "It measures for minutes, some of it on a corpus that is not in the repository.": [
    "benchmarks sh 1",
    "benchmarks sh 2",
    "operations sh 3",
  ],
  "It scrapes the default port. test/metrics/real-prometheus.test.ts runs that config on free ones.": [
    "prometheus --config.file=deploy/prometheus/prometheus.yml",
  ],
  "It has nothing to run: formulas, and a sketch of the stream.": ["scorecards text 1", "api plain 1"],
};
