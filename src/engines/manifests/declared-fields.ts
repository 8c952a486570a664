import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import * as z from "zod";
import { isJsonMap } from "../../kube/json.ts";
import type { FieldSet } from "../../kube/ownership/field-set.ts";
import { memoize } from "../../lib/memoize.ts";

/*
 * The names of the fields that each object's manifest declared, as the inventory stores them. `managedFields` cannot
 * tell: it gives a field to whoever changed it last.
 */

const GROUPS = z.array(z.tuple([z.custom<FieldSet>(isJsonMap), z.array(z.string())]));
const FAST = { params: { [constants.BROTLI_PARAM_QUALITY]: 4 } };

/** Objects with the same fields share one set. If `maxBytes` is too few, the largest sets are stored as empty. */
export function packDeclaredFields(byAddress: [string, FieldSet][], maxBytes: number): string | undefined {
  const texts = new Map<FieldSet, string>();
  const addresses = new Map<string, string[]>();
  for (const [address, fields] of byAddress) {
    const text = memoize(texts, fields, () => JSON.stringify(fields));
    memoize(addresses, text, (): string[] => []).push(address);
  }
  const groups = [...addresses].sort(([a], [b]) => a.length - b.length);
  for (let count = groups.length; count > 0; count = Math.floor(count * 0.75)) {
    const rows = groups.map(([text, some], index) => `[${index < count ? text : "{}"},${JSON.stringify(some)}]`);
    const packed = brotliCompressSync(`[${rows.join()}]`, FAST);
    if (packed.length <= maxBytes) return packed.toString("base64");
  }
  return undefined;
}

/** Undefined if it is damaged. */
export function unpackDeclaredFields(packed: string | undefined): Map<string, FieldSet> | undefined {
  if (packed === undefined) return new Map();
  try {
    const groups = GROUPS.parse(JSON.parse(brotliDecompressSync(Buffer.from(packed, "base64")).toString()));
    return new Map(groups.flatMap(([fields, addresses]) => addresses.map((address) => [address, fields])));
  } catch {
    return undefined;
  }
}
