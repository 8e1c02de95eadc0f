import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  FAKE_KEY,
  noise,
  FAKE_PASSWORD as PASSWORD,
  SECRET_SETTINGS as SETTINGS,
} from "../../../../test/fake-secrets.js";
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

const HARMLESS = [
  "max_tokens: 4096, input_tokens=120",
  "cost_per_token=0.002 max_token=100",
  "next_page_token=CAEQAhgDIAQ",
  '{"nextPageToken":"CAEQAhgDIAQ"}',
  "SyntaxError: Unexpected token: punc",
  "Invalid token: expired",
  "Error reading secret: permission denied",
  "DB_PASSWORD=getPassword()\nDB_PASSWORD=<your password>\nsecret = decodeBase64(given)",
  "- name: MODE\n  value: fast\n- name: DB_PASSWORD\n  valueFrom: vault",
  "Check the password's length.",
  "secrets: none found\nsecrets: not found",
  "Status of the token: not all tests pass. Rotated the API key: tests pass.",
  "Missing DB_PASSWORD: once it is set, all tests pass.",
  "The password is wrong. Reset your password and try again.",
  "My password is still not working, and the password is actually optional.",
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
  "TOKEN_URL=https://example.com/token PASSWORD_MIN_LENGTH=12 DB_PASSWORD_FILE=/run/db",
  'cacheKey: "user12345678", STORAGE_KEY="theme", auth: required, sort_key=created',
  "--- PASS: TestFetchV2 (0.01s)\npass: 12, second_pass=fast",
  "if not secrets:\n    return\npassword:\n  type: string",
  '{"required": ["password", "user"]',
  "password = getpass()\ntoken = token_hex(32)\nsecret = keys[0]\nlogin(password=hash(given))",
  "password=<your-password> token: ***",
  "My password is not working, and the password is required. Send the password to Ann.",
  "My password is expired. Our password was changed, and my password is missing. My password is unchanged.",
  "My password is sitting in the vault, and the password is trimmed. Enter the password manually.",
  "login with password authentication, since the token is valid",
  "the password is hashed and stored, with password reset for all. Enter the password again, or use password login.",
  "DB_PASSWORD=<password> DB_PASSWORD=getenv(name)\n  password: hash(given),",
  "http://localhost:3000/@vite/client?to=ann@example.com",
  "at 1772442000123456, 20260302090000 and 0.4111111111111111, in /orders/4111111111111111",
  'order id: 4111111111111111, {"userId": 4111111111111111, and 4111 1111 1111 1112',
  "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----",
];

describe("a secret of a known shape is masked", () => {
  test.each(Object.entries(SHAPES))("%s", (_name, secret) => {
    for (const before of ["", "the key is ", '"', "KEY_", "one\\n", "q=a%20"]) {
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
    const [given, masked] = [setting.replace("§", PASSWORD), setting.replace("§", MASK)];
    expect(maskSecrets(given)).toBe(masked);
    expect(maskSecrets(`sent ${JSON.stringify({ body: given })}`)).toBe(`sent ${JSON.stringify({ body: masked })}`);
  });

  test("also where colour codes split its name, or stand before a key", () => {
    const grepped = `DB_\u001b[01;31m\u001b[KPASS\u001b[m\u001b[KWORD=${PASSWORD}`;
    expect(maskSecrets(grepped)).toBe(`DB_PASSWORD=${MASK}`);
    expect(maskSecrets(JSON.stringify(grepped))).toBe(`"DB_PASSWORD=${MASK}"`);
    expect(maskSecrets(`key\u001b[31m${FAKE_KEY}`)).toBe(`key\u001b[31m${MASK}`);
    expect(maskSecrets("\u001b[31mno secret\u001b[0m")).toBe("\u001b[31mno secret\u001b[0m");
  });

  test.each([
    ['password: "§"', String.raw`two words, and a \" too`],
    ['password: "§"', "it's mine"],
    ["password=§ user=ann", "a&b;c,d)e"],
    ...[
      "Tr0ub(4dor",
      "pa(ss)word",
      "Summer(2024)",
      "(h4rbour",
      "a<b>c",
      ...[`${noise(12)}(1)`, `${noise(12)}(x)`, `${noise(12)}[1]`, `(${PASSWORD})`, `<${PASSWORD}>`],
      "<h4rbour",
      "it's",
      "blue horse staple",
    ].flatMap((password) => [
      ["DB_PASSWORD=§\nMODE=fast", password],
      ["db:\n  password: §\n  user: ann", password],
      ["Server=db;Password=§;User Id=ann", password],
    ]),
    ["POSTGRES_PASSWORD: §", "myTulip4(x)"],
    ["ALTER USER ann PASSWORD '§';", "it''s mine"],
    ["ALTER USER ann IDENTIFIED BY '§';", "it''s mine"],
    ["password: §", "hunter"],
    ["Password: § All tests pass.", "fixed."],
    ["password: §", "blue horse staple"],
    ["log in with password: § and user ann", "hunter"],
    ["user: ann password: § host: db", "hunter"],
    ["here is my password: § thanks", "hunter"],
    ["PGPASSWORD=§ psql -h db", "tulip"],
    ["postgres://ann:§@db/shop", "12/ab+c"],
    ["https://ann:§@example.com/shop", "ab/cd"],
    ["https://§@example.com/shop.git", noise(40)],
    ["secrets: § and more", '{ db: "a}b", more: { mail: "c" } }'],
    ["my password is §.", "correct horse battery staple"],
    ["the password is §.", "swordfish"],
    ["my password is actually §.", "Hunter2"],
    ["the password is still §", "swordfish"],
    ...["darling", "butterfly", "mildred", "bramble"].flatMap((password) => [
      ["my password is §", password],
      ["Our wifi password is § and the name is shop.", password],
      ["I changed my password to §.", password],
    ]),
    ["the password is § and the user is ann", "hunter"],
    ["set the password to § and restart", "hunter"],
    ["log in with password § to see it", "hunter"],
    ["use the password § please", "hunter2"],
    ['the password "§" works', "hunter"],
    ...["tulip(red)", "tulip[red]", "(tulip)", "<tulip>", "{tulip}", "my.tulip()"].flatMap((password) => [
      ["DB_PASSWORD=§ make", password],
      ["db:\n  password: §\n  user: ann", password],
      ["login --password=§", password],
      ["Server=db;Password=§;User Id=ann", password],
    ]),
    ["pay with § today", "4111 1111 1111 1111"],
    ["ann,§,12/28", "5555555555554444"],
    ["card §", "3782-822463-10005"],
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

  test.each([
    ...["DB_PASSWORD_PROD", "API_KEY_2", "AZURE_OPENAI_KEY", "POSTGRES_PASS", "SecretString", "auth"].map((name) => ({
      [name]: PASSWORD,
    })),
    { secrets: { db: PASSWORD } },
    { "client-key-data": PASSWORD },
    { kind: "Secret", data: { db: PASSWORD } },
    { Name: "DB_PASSWORD", Value: PASSWORD },
    { headers: [["Api-Key", PASSWORD]] },
    { env: [["DB_PASSWORD", PASSWORD]] },
    { cardNumber: PASSWORD },
    { "pass\u001b[1mword": PASSWORD },
  ])("masks %j", (given) => {
    expect(JSON.stringify(maskJson(given))).not.toContain(PASSWORD);
  });

  test("masks a card that is a number, if it has a card's name", () => {
    const card = 4111111111111111;
    const others = { cardId: card, bytes: card, cards: 2 };
    expect(maskJson({ card, pan: card, ...others })).toEqual({ card: MASK, pan: MASK, ...others });
  });

  test("leaves counts, cursors, flags and lists of field names alone", () => {
    const given = {
      ...{ maxTokens: 5, pageToken: "b", token: null, secret: false, password: "" },
      ...{ required: ["password", "user"], name: "colour", value: "blue" },
      ...{ orderId: "4111111111111111", auth: "oauth", pass: 12, objectKey: "2026/report1", tokenCount: 7 },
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
