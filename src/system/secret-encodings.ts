/* The forms in which tools write a secret. */

/** What each way of URL-encoding leaves as it is, besides letters, digits and `-_.~`. */
const URL_SAFE_CHARACTERS = [
  "", // Terraform's urlencode, Helm's urlquery, jq's @uri, curl
  "!'()*", // JavaScript
  "/", // Python
  "$&+=:@", // Go, in a path's segment
  "$&+,/:;=@", // Go, in a path
  "$&+,;=", // Go, as a URL's password
];
const HTML_ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&#34;", "'": "&#39;" };
const BASE64_LINE_WIDTHS = [76, 64];
const MIN_BASE64_LINE = 12;

/** The secret as it is, and quoted or escaped for JSON, YAML, HCL, HTML, a URL or a shell. */
export function listTextForms(secret: string): string[] {
  if (/^[\w.-]*$/.test(secret)) return [secret];
  const json = listJsonForms(secret);
  const forms = [
    secret,
    ...json,
    // JSON in a JSON string, and the same in an error that quotes it.
    ...json.flatMap(listJsonForms),
    escapeJson(secret).replace(/[$%]\{/g, (opening) => opening.charAt(0) + opening),
    secret.replaceAll("'", "''"),
    secret.replace(/[&<>"']/g, (char) => HTML_ENTITIES[char] ?? char),
    ...listShellForms(secret),
    ...(secret.includes("\n") ? [secret.replace(/\s*\n\s*/g, " ")] : listUrlForms(secret)),
  ];
  return [...new Set(forms)];
}

function escapeJson(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

/** As JavaScript, Go and Python write it. */
function listJsonForms(text: string): string[] {
  const escape = (char: string) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const json = escapeJson(text);
  return [...new Set([json, json.replace(/[<>&\u2028\u2029]/g, escape), json.replace(/[^ -~]/g, escape)])];
}

/** As `set -x`, `export -p`, `printf %q` and the usual quoting functions write it. */
function listShellForms(secret: string): string[] {
  const octal = (char: string) => [...Buffer.from(char)].map((byte) => `\\${byte.toString(8)}`).join("");
  return [
    secret.replaceAll("'", `'\\''`),
    secret.replaceAll("'", `'"'"'`),
    secret.replace(/'+/g, `'"$&"'`),
    secret.replace(/["$\\`]/g, "\\$&"),
    secret.replace(/[ !"$&'()*,;<>?[\\\]^`{|}]|^[#~]/g, "\\$&"),
    secret
      .replace(/['\\]/g, "\\$&")
      .replace(/[\t\r\n]/g, escapeJson)
      .replace(/[^\0-~]+/g, octal),
  ];
}

function listUrlForms(secret: string): string[] {
  const percent = (char: string) => Buffer.from(char).toString("hex").toUpperCase().replace(/../g, "%$&");
  return URL_SAFE_CHARACTERS.flatMap((safe) => {
    const encoded = secret.replace(/[^\w.~-]/gu, (char) => (safe.includes(char) ? char : percent(char)));
    const lowerCase = encoded.replace(/%../g, (escape) => escape.toLowerCase());
    return [encoded, lowerCase].flatMap((form) => [form, form.replaceAll("%20", "+")]);
  });
}

/** Base64 and its URL form: of the secret alone, also as the lines that `base64` and `openssl` print. */
export function listBase64Forms(secret: string): string[] {
  const whole = Buffer.from(secret).toString("base64");
  const certain = base64Within(secret, 0);
  const lines = BASE64_LINE_WIDTHS.flatMap((width) =>
    certain.length > width ? (certain.match(new RegExp(`.{${MIN_BASE64_LINE},${width}}`, "g")) ?? []) : [],
  );
  return [whole, toUrlSafe(whole), encodeURIComponent(whole), ...(secret.includes("\n") ? [] : lines)];
}

/** What stands for the secret in the base64 of a longer text, at any offset, and also as a JSON string there. */
export function listBase64Fragments(secret: string): string[] {
  return [...new Set([secret, ...listJsonForms(secret)])]
    .flatMap((form) => [0, 1, 2].map((offset) => base64Within(form, offset)))
    .flatMap((fragment) => [fragment, toUrlSafe(fragment)]);
}

function toUrlSafe(base64: string): string {
  return base64.replaceAll("+", "-").replaceAll("/", "_");
}

/** The base64 characters that depend only on this text, when it starts `offset` bytes into a 3-byte group. */
function base64Within(text: string, offset: number): string {
  const bytes = Buffer.concat([Buffer.alloc(offset), Buffer.from(text)]);
  return bytes.toString("base64").slice(Math.ceil((offset * 8) / 6), Math.floor((bytes.length * 8) / 6));
}
