import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { createSecrets } from "../../src/system/secrets.ts";

const SECRET = `Zq!(7 k'x"$<é>&/\\*Wv`;

function redact(text: string, secret = SECRET): string {
  const secrets = createSecrets();
  secrets.add(secret);
  return secrets.redact(text);
}

test.each([
  ["Terraform's urlencode", "Zq%21%287+k%27x%22%24%3C%C3%A9%3E%26%2F%5C%2AWv"],
  ["jq's @uri", "Zq%21%287%20k%27x%22%24%3C%C3%A9%3E%26%2F%5C%2AWv"],
  ["a password in Go's URLs", "Zq%21%287%20k%27x%22$%3C%C3%A9%3E&%2F%5C%2AWv"],
  ["jsonencode", String.raw`Zq!(7 k'x\"$\u003cé\u003e\u0026/\\*Wv`],
  ["jsonencode twice", String.raw`Zq!(7 k'x\\\"$\\u003c` + "é" + String.raw`\\u003e\\u0026/\\\\*Wv`],
  ["Python's JSON", String.raw`Zq!(7 k'x\"$<\u00e9>&/\\*Wv`],
  ["YAML in single quotes", SECRET.replace("'", "''")],
  ["YAML that is folded", SECRET.replace(" ", "\n    ")],
  ["Python's shlex", SECRET.replace("'", `'"'"'`)],
])("a secret is hidden in %s", (_, encoded) => {
  expect(redact(`(${encoded})`)).toBe("(***)");
});

test.each([
  ["sh", 'set -x; true "$S"'],
  ["sh", "export -p | grep ' S='"],
  ["bash", 'set -x; true "$S"'],
  ["bash", 'printf %q "$S"'],
  ["bash", "declare -p S"],
])("a secret is hidden in what %s prints for %s", (shell, command) => {
  for (const LC_ALL of ["C", "C.UTF-8"]) {
    const env = { PATH: process.env.PATH, S: SECRET, LC_ALL };
    const shown = redact(
      execFileSync(shell, ["-c", `exec 2>&1; ${command}`], {
        env,
        encoding: "utf8",
        stdio: ["ignore", "pipe", "ignore"],
      }),
    );
    expect(shown).toContain("***");
    expect(shown).not.toMatch(/Zq|Wv/);
  }
});

test("no bit of a secret shows in base64, at any offset, also as JSON and in lines", () => {
  const encodings = [
    (text) => Buffer.from(text).toString("base64"),
    (text) => Buffer.from(JSON.stringify(text)).toString("base64url"),
    (text) => Buffer.from(text).toString("base64").replace(/.{76}/g, "$&\n"),
  ];
  for (const encode of encodings) {
    for (const before of [45, 46, 47].map((length) => "x".repeat(length))) {
      const [one, other] = [SECRET, `-${SECRET.slice(1, -1)}0`].map((secret) =>
        redact(encode(`${before}${secret} and the rest`), secret),
      );
      expect(one).toBe(other);
      expect(one).toMatch(/^[\w-]{50,}\*\*\*[\w=-]{10,}$/);
    }
  }
});

test("a block that is indented is hidden with its short lines", () => {
  expect(redact("data: |\n  user: me\n  pin: 12\nsize: 2", "user: me\npin: 12")).toBe("data: |\n  ***\nsize: 2");
});
