import { unlessThrown } from "../lib/unless-thrown.ts";

/* Tells credentials from settings, by a variable's name and the shape of its value. Names are read as `_WORD_WORD_`. */

const CREDENTIAL_NAME =
  /(?:TOKENS?|SECRETS?|PASSW(?:OR)?D|PASSPHRASE|CREDENTIALS?|(?:API|ACCESS|PRIVATE)_?KEYS?)\d*_|_(?:PASS|PW|PAT|JWT|CREDS|SSHPASS|AUTHORIZATION|COOKIE)_|._PWD_/;
/** As often a label as a credential, as in `CACHE_KEY=prod`. Only a value of some length counts. */
const MAYBE_CREDENTIAL_NAME = /_(?:KEYS?|AUTH|DSN|WEBHOOK|CONNECTION_STRING|KUBE_?CONFIG)_/;
const MIN_KEY_LENGTH = 16;
/** Says where a credential is or how it is used, as in `AWS_WEB_IDENTITY_TOKEN_FILE`. */
const ABOUT_CREDENTIAL =
  /_(?:FILE|PATH|DIR|SOCK|NAME|NAMESPACE|ARN|TYPE|METHOD|TTL|LENGTH|VERSION|REGION|HELPER|ENDPOINT|USER|USERNAME|SUFFIX|PREFIX)_$|_PUB(?:LIC)?_KEY_|(?:TOKEN|REQUEST|CREDENTIALS|AUTH)_(?:\w+_)?UR[IL]_$|_KMS_KEY_/;
const FILE_PATH = /^(?:~|\.{1,2})?(?:\/[\w.@-]+)*\/[\w@-]*\.[\w./@-]+$|^(?:\/[a-z][a-z\d_-]*){2}(?:\/[\w.@-]+)*$/;
const URL_PASSWORD = /:\/\/[^\s/:@]*:([^\s/]+)@/g;

const SETTING_NAME =
  /_(?:REGION|ZONE|LOCATION|DATACENTER|PROFILE|PROJECT|ACCOUNT|SUBSCRIPTION|TENANT|ORG|ORGANIZATION|RESOURCE_GROUP|CLUSTER|CONTEXT|NAMESPACE|ENV|ENVIRONMENT|WORKSPACE|DOMAIN|VERSION|ROLE_ARN)_(?:(?:ID|NAME|ALIAS)_)?$/;
/** Short words and numbers, joined by punctuation. A key has a long run, or one that mixes cases with digits. */
const SETTING_WORD = /^(?:[a-z\d]{0,15}|[A-Za-z]{1,20})$/;
const MAX_SETTING_LENGTH = 100;

function toWords(name: string): string {
  const parted = name.replace(/([a-z])([A-Z])/g, "$1_$2").replace(/[^A-Za-z\d]+/g, "_");
  return `_${parted.toUpperCase()}_`;
}

function isCredential(name: string, value: string): boolean {
  const words = toWords(name);
  if (ABOUT_CREDENTIAL.test(words) || FILE_PATH.test(value)) return false;
  return CREDENTIAL_NAME.test(words) || (MAYBE_CREDENTIAL_NAME.test(words) && value.length >= MIN_KEY_LENGTH);
}

/** The secrets in a job's environment: the variables that are named like credentials, and passwords in URLs. */
export function listCredentials(env: Readonly<Record<string, string | undefined>>): string[] {
  return Object.entries(env).flatMap(([name, value = ""]) => [
    ...(isCredential(name, value) ? [value] : []),
    ...listCredentialsWithin(value),
  ]);
}

/** The parts of a value that a tool may print alone: the password of a URL, and the credentials of a JSON object. */
export function listCredentialsWithin(value: string): string[] {
  const passwords = [...value.matchAll(URL_PASSWORD)].flatMap(([, password = ""]) => [
    password,
    unlessThrown(() => decodeURIComponent(password)) ?? password,
  ]);
  const fields: string[] = [];
  const collect = (key: string, field: unknown) => {
    if (typeof field === "string" && isCredential(key, field)) fields.push(field);
    return field;
  };
  if (/^\s*\{/.test(value)) unlessThrown(() => JSON.parse(value, collect) as unknown);
  return [...passwords, ...fields];
}

/** Whether something that `setup` exports is plainly no secret: both its name and its value must say so. */
export function isPlainSetting(name: string, value: string): boolean {
  // Of an engine's flags, only these two pass values.
  if (/^TF_CLI_ARGS(?:_\w+)?$/.test(name)) return !/-(?:var|backend-config)[\s=]/.test(value);
  const words = toWords(name);
  if (!SETTING_NAME.test(words) || CREDENTIAL_NAME.test(words) || MAYBE_CREDENTIAL_NAME.test(words)) return false;
  return value.length <= MAX_SETTING_LENGTH && value.split(/[-_.:/ ]/).every((word) => SETTING_WORD.test(word));
}
