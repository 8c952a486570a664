import { setEmptyReport } from "./action/report-file.ts";
import { isIgnorableComment, type PrefilterEvent } from "./event/prefilter.ts";

// An `import` of node:fs would load its streams, which costs more than the rest of this file.
const { readFileSync } = process.getBuiltinModule("node:fs");

function readEvent(): PrefilterEvent {
  try {
    return JSON.parse(readFileSync(process.env.GITHUB_EVENT_PATH ?? "", "utf8")) as PrefilterEvent;
  } catch {
    // The rest of the action says what is wrong with the event.
    return { comment: { body: "/help" } };
  }
}

if (isIgnorableComment(process.env.GITHUB_EVENT_NAME, readEvent())) setEmptyReport();
else await (await import("./action/main.ts")).runAction();
