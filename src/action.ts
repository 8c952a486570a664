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
else {
  const early = (await import("./action/early-fetch.ts")).fetchEarly();
  // The code is loaded in two halves, each while a request is on its way.
  await early?.commitsAsked();
  const opened = early && (await import("./action/early-pull.ts")).askForPull(early);
  await early?.filesAsked();
  await (await import("./action/main.ts")).runAction(opened);
}
