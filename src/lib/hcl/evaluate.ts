/*
 * Works out an HCL expression without running anything. It knows literals, templates, calls, member access, equality,
 * logic and conditionals. The rest is COMPUTED, but every call in it is still made, so that a scope sees all that is read.
 */
import { decodeEscapes } from "./items.ts";
import type { HclStringToken, HclToken } from "./lexer.ts";
import { selectMember, COMPUTED, type HclObject, type HclValue } from "./values.ts";

export interface HclScope {
  variable(name: string): HclValue;
  call(name: string, args: HclValue[]): HclValue;
  /** Values that an COMPUTED result may be, or be made of. */
  undecided(values: HclValue[]): void;
}

/** A token, or a pair of brackets, whose `text` is the one that opens. */
type Node = HclToken | { kind: "group"; text: string; nodes: Node[] };

const MAX_DEPTH = 40;
const MAX_TEXT = 100_000;
const KEYWORDS: HclObject = { true: true, false: false, null: null };

export function evaluateHcl(tokens: HclToken[], scope: HclScope): HclValue {
  const stack: Node[][] = [[]];
  for (const token of tokens) {
    const isSymbol = token.kind === "symbol";
    if (isSymbol && "([{".includes(token.text)) {
      const nodes: Node[] = [];
      stack.at(-1)?.push({ kind: "group", text: token.text, nodes });
      if (stack.push(nodes) > MAX_DEPTH) return COMPUTED;
    } else if (isSymbol && ")]}".includes(token.text) && stack.length > 1) stack.pop();
    else stack.at(-1)?.push(token);
  }
  return evaluate(stack[0] ?? [], scope);
}

function evaluate(all: Node[], scope: HclScope): HclValue {
  const nodes = all.filter(({ kind }) => kind !== "newline");
  const question = nodes.findIndex(({ text }) => text === "?");
  if (question < 0) return evaluateOperators(nodes, scope);
  let open = 0;
  const colon = nodes.findIndex(({ text }) => (text === "?" ? !++open : text === ":" && open > 0 && --open === 0));
  if (colon < 0 || nodes.filter(({ text }) => text === "?").length > MAX_DEPTH) return COMPUTED;
  const condition = evaluateOperators(nodes.slice(0, question), scope);
  const branches = [nodes.slice(question + 1, colon), nodes.slice(colon + 1)].map((one) => evaluate(one, scope));
  if (typeof condition === "boolean") return branches[condition ? 0 : 1];
  scope.undecided(branches);
  return COMPUTED;
}

function evaluateOperators(nodes: Node[], scope: HclScope): HclValue {
  const operands: HclValue[] = [];
  const negated: number[] = [];
  let operator = "";
  for (let at = 0; at < nodes.length; at++) {
    const [node, next] = [nodes[at] as Node, nodes[at + 1]];
    const follows = at > 0 && nodes[at - 1]?.kind !== "symbol";
    if (node.text === "!" && next?.text !== "=") negated.push(operands.length);
    else if (node.kind === "symbol") operator += node.text;
    else if (follows && node.text === "[" && node.kind === "group")
      operands.push(selectMember(operands.pop(), evaluate(node.nodes, scope)));
    else if (follows && node.kind === "word" && node.text.startsWith("."))
      operands.push(node.text.split(".").filter(Boolean).reduce(selectMember, operands.pop()));
    else if (node.kind === "word" && next?.kind === "group" && next.text === "(") {
      operands.push(scope.call(node.text, evaluateList(next.nodes, scope)));
      at++;
    } else operands.push(evaluateTerm(node, scope));
  }
  for (const at of negated) operands[at] = typeof operands[at] === "boolean" ? !operands[at] : COMPUTED;
  const [left, right] = operands;
  if (operands.length === 1 && operator === "") return left;
  const isPlain = (value: HclValue) =>
    typeof value === "string" ? !value.includes(COMPUTED) : value === null || /boolean|number/.test(typeof value);
  if (operands.length === 2 && operands.every(isPlain)) {
    if (operator === "==" || operator === "!=") return (left === right) === (operator === "==");
    if (operator === "&&") return left === true && right === true;
    if (operator === "||") return left === true || right === true;
  }
  scope.undecided(operands);
  return COMPUTED;
}

function evaluateTerm(node: Node, scope: HclScope): HclValue {
  if ("parts" in node) return evaluateTemplate(node, scope);
  if (node.kind !== "group") {
    if (/^-?\d/.test(node.text)) return Number.isNaN(Number(node.text)) ? COMPUTED : Number(node.text);
    const [name = "", ...path] = node.text.split(".").filter(Boolean);
    return path.reduce(selectMember, Object.hasOwn(KEYWORDS, name) ? KEYWORDS[name] : scope.variable(name));
  }
  const isLoop = node.nodes.find(({ kind }) => kind !== "newline")?.text === "for";
  if (node.text === "(" || isLoop) return evaluate(node.nodes, scope);
  return node.text === "[" ? evaluateList(node.nodes, scope) : evaluateObject(node.nodes, scope);
}

/** A last argument that `...` spreads may be any number of values. */
function evaluateList(nodes: Node[], scope: HclScope): HclValue[] {
  return splitAt(nodes, ({ text }) => text === ",").map((item) => {
    const value = evaluate(item, scope);
    if (!item.findLast(({ kind }) => kind !== "newline")?.text.endsWith("...")) return value;
    scope.undecided([value]);
    return COMPUTED;
  });
}

function evaluateObject(nodes: Node[], scope: HclScope): HclObject {
  const entries = splitAt(nodes, ({ text }) => text === "," || text === "\n").map(([key, , ...value]) => {
    const name = key?.kind === "word" ? key.text : key && evaluateTerm(key, scope);
    return [typeof name === "string" && !name.includes(COMPUTED) ? name : COMPUTED, evaluate(value, scope)];
  });
  return Object.fromEntries(entries) as HclObject;
}

function evaluateTemplate({ parts, content }: HclStringToken, scope: HclScope): HclValue {
  const values = parts.map((part) => {
    if (part.kind === "interpolation") return evaluateHcl(part.tokens.filter(isNoStripMarker), scope);
    return part.kind === "escape" ? decodeEscapes(part.text) : part.text;
  });
  if (/(?<!%)%\{/.test(content)) return COMPUTED;
  if (values.length === 1) return values[0];
  if (values.includes(undefined)) return undefined;
  const text = values.map((value) => (typeof value === "object" ? COMPUTED : String(value))).join("");
  return text.length > MAX_TEXT ? COMPUTED : text;
}

function isNoStripMarker({ text }: HclToken): boolean {
  return text !== "~";
}

function splitAt(nodes: Node[], isSeparator: (node: Node) => boolean): Node[][] {
  const items: Node[][] = [[]];
  for (const node of nodes) {
    if (isSeparator(node)) items.push([]);
    else items.at(-1)?.push(node);
  }
  return items.filter((item) => item.some(({ kind }) => kind !== "newline"));
}
