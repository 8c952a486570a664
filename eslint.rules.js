// The two rules of docs/architecture.md that only the type checker can hold the source to.

/** The names of the types that a node may have, with aliases of unions taken apart. */
function typeNames(type) {
  return (type?.isUnion() ? type.types : [type]).map((one) => one?.getSymbol()?.getName());
}

const RECORDS = ["ClusterRecord", "ThreadRecord"];

const recordsInState = {
  meta: { messages: { built: "Only src/state builds a ledger record. Use one of its transitions, or add one." } },
  create(context) {
    const { program, esTreeNodeToTSNodeMap, getTypeAtLocation } = context.sourceCode.parserServices;
    const isRecord = (type) => typeNames(type).some((name) => RECORDS.includes(name));
    return {
      ObjectExpression(node) {
        const expected = program.getTypeChecker().getContextualType(esTreeNodeToTSNodeMap.get(node));
        const spreads = node.properties.filter(({ type }) => type === "SpreadElement");
        if (isRecord(expected) || spreads.some(({ argument }) => isRecord(getTypeAtLocation(argument)))) {
          context.report({ node, messageId: "built" });
        }
      },
    };
  },
};

const engineTraits = {
  meta: { messages: { compared: "Do not compare an engine's kind here. Ask `traitsOf(stage)`, or add a trait." } },
  create(context) {
    const { getTypeAtLocation } = context.sourceCode.parserServices;
    const check = (node) => {
      const type = getTypeAtLocation(node);
      const values = type.isUnion() ? type.types.map(({ value }) => value) : [];
      if (values.includes("helm") && values.includes("manifests")) context.report({ node, messageId: "compared" });
    };
    return {
      "BinaryExpression[operator=/==$/]": ({ left, right }) => [left, right].forEach(check),
      SwitchStatement: ({ discriminant }) => check(discriminant),
      "CallExpression[callee.property.name=/^(includes|has)$/]": (call) => call.arguments.forEach(check),
    };
  },
};

export const slipway = { rules: { "records-in-state": recordsInState, "engine-traits": engineTraits } };
