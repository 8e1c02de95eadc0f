import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { FAKE_KEY, noise, FAKE_PASSWORD as PASSWORD } from "../../../../test/fake-secrets.js";
import { MASK, maskJson, maskSecrets } from "./secrets.js";

const pem = (edge: string) => `-----${edge} RSA ${"PRIVATE"} KEY-----`;
const prefixed = (prefix: string, length = 36) => prefix + noise(length);

const SHAPES = {
  OpenAI: FAKE_KEY,
  Anthropic: prefixed("sk-ant-api03-", 90),
  Stripe: prefixed("sk_live_", 24),
  "Stripe, restricted": prefixed("rk_live_", 24),
  "a webhook's signing key": prefixed("whsec_"),
  GitHub: prefixed("ghp_"),
  "GitHub, fine-grained": prefixed("github_pat_", 80),
  GitLab: prefixed("glpat-", 20),
  Slack: prefixed("xoxb-1234-5678-", 24),
  Google: prefixed("AIza", 35),
  "Google OAuth": prefixed("ya29.", 60),
  "Google client": prefixed("GOCSPX-", 28),
  AWS: `AKIA${noise(16, "ABCDEFGH234567JKL")}`,
  Groq: prefixed("gsk_", 52),
  xAI: prefixed("xai-", 80),
  Perplexity: prefixed("pplx-", 48),
  Tavily: prefixed("tvly-", 32),
  LangSmith: prefixed("lsv2_pt_", 40),
  "Hugging Face": prefixed("hf_", 34),
  Replicate: prefixed("r8_", 37),
  npm: prefixed("npm_"),
  PyPI: prefixed("pypi-AgE", 100),
  Docker: prefixed("dckr_pat_", 27),
  Vault: prefixed("hvs.", 24),
  Shopify: prefixed("shpat_", 32),
  SendGrid: `${prefixed("SG.", 22)}.${noise(43)}`,
  JWT: [prefixed("eyJ", 30), prefixed("eyJ", 60), noise(43)].join("."),
  PEM: [pem("BEGIN"), "DEK-Info: AES-128-CBC", noise(64), noise(64), pem("END")].join("\n"),
};

/** `§` stands for the secret. */
const SETTINGS = [
  "password=§",
  "export DB_PASSWORD='§' && ./run",
  "AWS_SECRET_ACCESS_KEY=§\nAWS_REGION=eu-west-1",
  "DB_PASS=§",
  "SECRET_KEY_BASE=§",
  "client_secret: §",
  'apiKey     = "§"',
  'token := "§"',
  "'password' => '§',",
  'os.environ["API_KEY"] = "§"',
  '{"user":"ann","password":"§"}',
  String.raw`{"body":"{\"password\":\"§\",\"user\":\"ann\"}"}`,
  "{'api_key': '§'}",
  "login(user=ann, password=§)",
  "//registry.example.com/:_authToken=§",
  "Server=db;User Id=ann;Password=§;Encrypt=true",
  "Server=db;Uid=ann;Pwd=§;",
  "AccountName=files;AccountKey=§;EndpointSuffix=example.com",
  "<password>§</password>",
  "postgres://ann:§@db.example.com/shop",
  "redis://:§@cache:6379",
  "https://example.com/find?access_token=§&q=mugs",
  "Authorization: Bearer §",
  "Authorization: Basic §",
  "Authorization: Token §",
  '-H "authorization: §"',
  "X-Api-Key: §",
  "Cookie: §\nAccept: text/html",
  "deploy --api-key § --force",
  'deploy --password "§"',
  "deploy --token=§",
  "curl -s -u ann:§ https://example.com",
  "mysql -u root -p§ shop",
  "sshpass -p § ssh build",
];

const HARMLESS = [
  "max_tokens: 4096, input_tokens=120",
  "cost_per_token=0.002 max_token=100",
  "next_page_token=CAEQAhgDIAQ",
  '{"nextPageToken":"CAEQAhgDIAQ"}',
  "SyntaxError: Unexpected token: punc",
  "Invalid token: expired",
  "The password is wrong. Reset your password and try again.",
  "Basic authentication is off, and Bearer tokens are used",
  "Authorization: Bearer $API_TOKEN",
  "password: {{ vault_password }}",
  'token = os.getenv("TOKEN")',
  "const token = await fetchToken();",
  "apiKey: process.env.API_KEY,",
  "password: string;",
  "if (token == null || token === other) return;",
  '"password": null, "secret": false, "token": ""',
  'grep -r "password=" src',
  '{"query":"password:","limit":5}',
  "task-0123456789abcdef0123 on disk-0123456789abcdef0123",
  "pip install sk-learn-compatible-estimators",
  "commit 3f786850e387550fdab836ed7e6dc881de23001b",
  "id 123e4567-e89b-12d3-a456-426614174000",
  "https://example.com:8443/users/@ann and git@example.com:shop/web.git",
  "PWD=/home/ann/shop",
  "mkdir -pv build && sort -u names:ages",
  "deploy --token $TOKEN --password-stdin",
  "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----",
];

describe("a secret of a known shape is masked", () => {
  test.each(Object.entries(SHAPES))("%s", (_name, secret) => {
    for (const before of ["", "the key is ", '"', "KEY_", "one\\n", "q=a%20", "\u001b[31m"]) {
      expect(maskSecrets(`${before}${secret} ends`)).toBe(`${before}${MASK} ends`);
    }
  });

  test("also when it was cut", () => {
    expect(maskSecrets(FAKE_KEY.slice(0, 24))).toBe(MASK);
    expect(maskSecrets(`key: ${SHAPES.PEM.slice(0, 100)}`)).toBe(`key: ${MASK}`);
  });

  test("also when it is megabytes long", () => {
    for (const opening of [pem("BEGIN"), "ghp_", "eyJ"]) expect(maskSecrets(opening + "aB3".repeat(3e6))).toBe(MASK);
  });
});

describe("a secret is known by its setting, which stays readable", () => {
  test.each(SETTINGS)("%s", (setting) => {
    expect(maskSecrets(setting.replace("§", PASSWORD))).toBe(setting.replace("§", MASK));
  });

  test.each([
    ['password: "§"', String.raw`two words, and a \" too`],
    ['password: "§"', "it's mine"],
    ["password=§ user=ann", "a&b;c,d)e"],
    ["password=§", "$2b$12$abcdefgh"],
    ["mysql://ann:§@db/shop", "p@ss@word"],
    ["Authorization: Bearer §", "short"],
    ["Cookie: §", "theme=dark; session=abc123"],
    ["https://hooks.slack.com/services/§", `T000/B000/${noise(24)}`],
    ["https://discord.com/api/webhooks/§", `1234/${noise(60)}`],
    ["https://api.telegram.org/bot§", `1234:${noise(35)}/getMe`],
    ["https://files.example.com/a?sv=2024&sig=§&se=2026", noise(44)],
    ["https://files.example.com/a?X-Amz-Signature=§", noise(64)],
  ])("%s with %s", (setting, secret) => {
    expect(maskSecrets(setting.replace("§", () => secret))).toBe(setting.replace("§", MASK));
  });
});

test.each(HARMLESS)("harmless text stays: %s", (text) => {
  expect(maskSecrets(text)).toBe(text);
});

describe("maskJson", () => {
  test("masks a whole field by its name, at any depth", () => {
    const given = { user: "ann", password: 1234, auth: [{ "x-api-key": "a", credentials: { id: 1 } }] };
    expect(maskJson(given)).toEqual({ user: "ann", password: MASK, auth: [{ "x-api-key": MASK, credentials: MASK }] });
  });

  test("masks secrets within strings and keys", () => {
    expect(maskJson({ [FAKE_KEY]: [`use ${FAKE_KEY}`] })).toEqual({ [MASK]: [`use ${MASK}`] });
  });

  test("knows a value by the name that stands beside it", () => {
    expect(maskJson(["deploy", "--password", PASSWORD, "now"])).toEqual(["deploy", "--password", MASK, "now"]);
    expect(maskJson([["Authorization", PASSWORD]])).toEqual([["Authorization", MASK]]);
    expect(maskJson({ name: "API_KEY", value: PASSWORD })).toEqual({ name: "API_KEY", value: MASK });
  });

  test("leaves counts, cursors, flags and lists of field names alone", () => {
    const given = {
      ...{ maxTokens: 5, pageToken: "b", token: null, secret: false, password: "" },
      ...{ required: ["password", "user"], name: "colour", value: "blue" },
    };
    expect(maskJson(given)).toEqual(given);
  });

  test("keeps a key named __proto__ as data", () => {
    const masked = maskJson(JSON.parse('{"__proto__":{"token":"a"}}'));
    expect(JSON.stringify(masked)).toBe(`{"__proto__":{"token":"${MASK}"}}`);
  });
});

test("masking twice changes nothing more", () => {
  const whole = [...Object.values(SHAPES), ...HARMLESS, ...SETTINGS.flatMap((setting) => setting.split("§"))];
  const piece = fc.oneof(
    fc.constantFrom(...whole),
    fc.constantFrom(PASSWORD, MASK, ..."\"'\\ \n=:@,;&([", "token", "Bearer "),
  );
  const text = fc.array(piece, { maxLength: 8 }).map((pieces) => pieces.join(""));
  let changed = 0;
  fc.assert(
    fc.property(text, fc.dictionary(text, text, { maxKeys: 2 }), (given, fields) => {
      const once = maskSecrets(given);
      if (once !== given) changed++;
      expect(maskSecrets(once)).toBe(once);
      expect(maskJson(maskJson(fields))).toEqual(maskJson(fields));
    }),
    { seed: 1, numRuns: 2000 },
  );
  expect(changed).toBeGreaterThan(500);
});
