import { YAMLException, parseEvents, type Event } from "js-yaml";

export const MAX_YAML_DEPTH = 200;
const MAX_REINDENTED_LINES = 500;

export interface YamlEvents {
  text: string;
  events: Event[];
}

/**
 * Inside brackets or quotes kubectl and Atlantis accept a line at any indentation, which the YAML standard does not. Such
 * lines are indented, which changes no value. If parsing still fails, the first error is the nearest to the cause.
 */
export function parseLenientYaml(written: string): YamlEvents {
  let first: YAMLException | undefined;
  for (let [text, reindented] = [written, 0]; ; reindented++) {
    try {
      return { text, events: parseEvents(text, { maxDepth: MAX_YAML_DEPTH }) };
    } catch (error) {
      if (!(error instanceof YAMLException)) throw error;
      first ??= error;
      const { reason, mark } = error;
      if (
        reason !== "deficient indentation" ||
        !mark ||
        mark.position >= text.length ||
        reindented === MAX_REINDENTED_LINES
      )
        throw first;
      const start = text.lastIndexOf("\n", mark.position - 1) + 1;
      text = text.slice(0, start) + " ".repeat(MAX_YAML_DEPTH) + text.slice(start);
    }
  }
}
