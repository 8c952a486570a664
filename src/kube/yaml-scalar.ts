/* Kubernetes reads YAML 1.1: `yes` and `on` are true, `0644` is octal, and `1_000` is a number. */

const WORDS = new Map<string, unknown>([
  ...["", "~", "null", "Null", "NULL"].map((word) => [word, null] as const),
  ..."y Y yes Yes YES on On ON true True TRUE".split(" ").map((word) => [word, true] as const),
  ..."n N no No NO off Off OFF false False FALSE".split(" ").map((word) => [word, false] as const),
]);
const INTEGER = /^([-+]?)(0[xX][\da-fA-F]+|0[oO][0-7]+|0[bB][01]+|0[0-7]*|[1-9]\d*)$/;
const FLOAT = /^[-+]?(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?$/;

/** What an unquoted scalar means to kubectl. An integer that a double cannot hold is a bigint. */
export function parsePlainScalar(text: string): unknown {
  if (text.length <= 5 && WORDS.has(text)) return WORDS.get(text);
  if (!/^[-+.\d]/.test(text)) return text;
  const bare = text.replaceAll("_", "");
  const [, sign, digits] = INTEGER.exec(bare) ?? [];
  if (digits !== undefined) {
    const integer = BigInt(digits.replace(/^0(?=\d)/, "0o")) * (sign === "-" ? -1n : 1n);
    const exact = integer >= -(2n ** 63n) && integer < 2n ** 63n && !Number.isSafeInteger(Number(integer));
    return exact ? integer : Number(integer);
  }
  return FLOAT.test(bare) && Number.isFinite(Number(bare)) ? Number(bare) : text;
}
