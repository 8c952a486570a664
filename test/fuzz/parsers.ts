import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { FAILSAFE_SCHEMA, load } from "js-yaml";
import { commandsIn, mightContainCommand } from "../../src/event/parse.ts";
import { parseYamlDocuments } from "../../src/kube/yaml.ts";
import { readRecord } from "../../src/ledger/references.ts";
import { encode } from "../../src/ledger/encoding.ts";
import { CLUSTERS, THREADS } from "../../src/ledger/schema.ts";
import { findBackendBlocks } from "../../src/lib/hcl/backend.ts";
import { listWords, parseBlockBody, parseHcl, readLiterals } from "../../src/lib/hcl/items.ts";
import { lexHcl } from "../../src/lib/hcl/lexer.ts";
import { Problem } from "../../src/model/problem.ts";
import { editsDigest, latestPlan } from "../../src/model/thread.ts";
import { findCodeowners, parseCodeowners } from "../../src/spec/codeowners.ts";
import { readYaml } from "../../src/spec/yaml.ts";
import { oldestKnownSeq } from "../../src/state/journal.ts";
import { stateOf } from "../../src/state/status.ts";
import type { Random } from "../simulation/random.ts";
import { mutateJson, mutateText } from "./mutate.ts";

/** `check` throws when a rule is broken, and says whether the parser made something of the input. */
export interface FuzzedParser {
  generate(random: Random): string;
  check(text: string): boolean;
}

const from = (samples, words) => (random) => mutateText(random, samples, words.split("·"));
const lineCount = (text) => text.split(/\r\n?|\n/).length;

function assertLocated(findings, text) {
  for (const { at, what, fix } of findings) {
    assert.equal(at.file, "f");
    assert.ok(what && fix && at.line >= 1 && at.line <= lineCount(text) + 1, `line ${at.line}`);
  }
}

function unlessRefused(read, onProblem) {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return void onProblem(error.findings);
  }
}

const hcl: FuzzedParser = {
  generate: from(
    [
      'module "m" {\n  source = "../m" # why\n  a = file("${path.module}/x")\n}\n',
      'terraform {\n  backend "s3" { key = var.k }\n}\n',
      'a = <<-E\n  %{ if b }${ "}" }%{ endif }\n  E\nc = [{ d = 1 }] /* e */\n',
    ],
    '"·${·%{·$${·{·}·[·]·(·#·//·/*·*/·<<E\n·\nE\n·=·\\u00',
  ),
  check(text) {
    const checkTokens = (tokens) => {
      let end = 0;
      for (const { text: written, start, parts = [] } of tokens) {
        assert.ok(start >= end && text.startsWith(written, start), "a token is not at its offset");
        end = start + written.length;
        for (const part of parts) checkTokens(part.tokens ?? []);
      }
    };
    checkTokens(lexHcl(text));
    const items = parseHcl(text);
    for (const { tokens } of [...items.flatMap(parseBlockBody), ...findBackendBlocks(text)]) {
      for (const word of [...listWords(tokens), ...readLiterals(tokens)]) assert.equal(typeof word, "string");
    }
    return items.length > 0;
  },
};

const generateYaml = from(
  [
    "name: prod\nstages:\n  - name: a\n    terraform: { dir: x, vars: { v: 1.30 } }\n",
    "a: &a { b: [1, 'c', \"d\"] }\ne:\n  <<: *a\n  f: |\n    g\n  h: >-\n    i\n",
    "kind: A\ndata: { a: yes, b: 0644, c: !!binary YQ== }\n---\nkind: B # c\n",
    '{"kind": "A", "b": [1e3, null]}\n{"kind": "B"}\n',
  ],
  ": ·- ·? ·\n  ·\n---\n·\n...\n·&a ·*a·<<: ·!!str ·!!int ·!x ·[·]·{·}·,·|·>· #·%YAML 1.1\n·0x·_·~·__proto__",
);

const specYaml: FuzzedParser = {
  generate: generateYaml,
  check(text) {
    const { document, findings } = readYaml("f", Buffer.from(text));
    assertLocated(findings, text);
    assert.ok(document ?? findings.length > 0, "neither data nor a finding");
    if (findings.length > 0 || /<<|!|~|null|^(?:---|\.\.\.)|[\uFEFF\r\0]/im.test(text)) return findings.length === 0;
    // With no merge, tag or null, it must read what the library's own constructor reads.
    const blank = (data) => JSON.stringify(data, (_, value) => value ?? "");
    if (document.data !== null) assert.equal(blank(document.data), blank(load(text, { schema: FAILSAFE_SCHEMA })));
    return true;
  },
};

const kubernetesYaml: FuzzedParser = {
  generate: generateYaml,
  check(text) {
    const read = (content) => parseYamlDocuments("f", content).documents.map(({ data }) => data);
    const documents = unlessRefused(
      () => read(Buffer.from(text)),
      (findings) => assertLocated(findings, text),
    );
    // What it read, written as JSON, reads the same.
    const toJson = (data) => JSON.stringify(data, (_, value) => (typeof value === "bigint" ? String(value) : value));
    for (const json of (documents ?? []).map(toJson).filter((one) => !/"<<"|[\x7f-\x9f\uFEFF\uFFFE\uFFFF]/.test(one)))
      assert.equal(toJson(read(json)[0]), json);
    return documents !== undefined;
  },
};

const commands: FuzzedParser = {
  generate: from(
    [
      "/approve prod --allow-destroy",
      "Fine.\n/plan a --replace 'b[\"c\"]'",
      "/hold why\n```\n/apply\n```",
      "/lgtm cancel",
    ],
    "\n/approve\n·/retry ·/unlock · --plan · --untaint=·—·“·> ·- ·`·```\n·<pre>·</pre>·<!--·-->·[·](·    ·\n\n",
  ),
  check(text) {
    const found = commandsIn(text, "/");
    if (found.length === 0) return false;
    const plain = (some) => some.replace(/[\uFEFF\u200B\u200E\u200F]/g, "").replace(/\s/g, " ");
    const lines = text.split(/\r\n?|\n/);
    for (const { line } of found)
      assert.ok(
        lines.some((one) => plain(one).trim() === line),
        "not a whole line",
      );
    assert.ok(mightContainCommand(text), "the action would exit before it");
    assert.deepEqual(commandsIn(lines.map((line) => `> ${line}`).join("\n"), "/"), []);
    return true;
  },
};

const codeowners: FuzzedParser = {
  generate: from(
    ["* @ann\n/prod/ @acme/sre a@b.c # why\n", "docs/**/*.md @bob[bot]\nmy\\ dir/?.tf @carol\n"],
    "*·**·/·?·!·[·]·\\#· #·@· @dave·,·\\ ",
  ),
  check(text) {
    const { rules, findings } = parseCodeowners("f", Buffer.from(text));
    assertLocated(findings, text);
    const owners = findCodeowners(rules, "prod/docs/a.md");
    assert.ok(owners.length === 0 || rules.some((rule) => rule.owners === owners));
    const withLast = parseCodeowners("f", Buffer.from(`${text}\n* @last`));
    if (findings.length === 0 && !text.includes("\0"))
      assert.deepEqual(findCodeowners(withLast.rules, "a/b"), ["last"]);
    return findings.length === 0;
  },
};

const stored = (path) => readFileSync(new URL(`../ledger/fixtures/v1/${path}`, import.meta.url), "utf8");
const RECORDS = [stored("clusters/prod.json"), stored("threads/0/7.json")].map((text) =>
  text.replace(/"(c\d)"/g, (_, short) => `"${short.repeat(20)}"`),
);
const RECORD_DATA = RECORDS.map((text) => JSON.parse(text));

const ledger: FuzzedParser = {
  generate: (random) =>
    random.chance(0.2)
      ? mutateText(random, RECORDS, ["{", "}", "[", "]", ",", ":", "null", '"version": 2,'])
      : (JSON.stringify(mutateJson(random, random.pick(RECORD_DATA))) ?? ""),
  check(text) {
    const [format, key] = text.includes('"revisions"') ? [THREADS, 7] : [CLUSTERS, "prod"];
    const record = unlessRefused(
      () => readRecord(format, key, text, "here"),
      ([{ what }]) => assert.match(what, /^The ledger's \S+ here (?:is damaged|has version)/),
    );
    if (!record) return false;
    const commits =
      format === THREADS ? [record.policyAt, ...record.revisions.map(({ head }) => head)] : [record.since];
    for (const commit of commits) if (commit !== undefined) assert.match(commit, /^[\da-f]{40,64}$/);
    if (format === THREADS) assert.ok([editsDigest(record), latestPlan(record, "prod")][0]);
    else assert.ok(stateOf(record) && Number.isInteger(oldestKnownSeq(record)));
    assert.deepEqual(readRecord(format, key, ` ${encode(format, record)}`, "here"), record);
    return true;
  },
};

export const PARSERS = { hcl, "spec-yaml": specYaml, "kubernetes-yaml": kubernetesYaml, commands, codeowners, ledger };
