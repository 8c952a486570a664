/* Reads the dashboard, from the HTTP stand-in or from a story's GitHub. */

interface AnyIssue {
  number: number;
  open: boolean;
  body: string;
}

export function isDashboard({ body }: Pick<AnyIssue, "body">): boolean {
  return body.includes("\n<!-- slipway:dashboard ");
}

/** By cluster, the Markdown of each cell. It also reads a reply to `/status`. */
export function tableRows(text: string): Record<string, Record<"state" | "version" | "last" | "waits", string>> {
  const rows = text.split("\n").filter((line) => line.startsWith("| **"));
  return Object.fromEntries(
    rows.map((line) => {
      const [name, state, version, last, waits] = line.slice(2, -2).split(" | ");
      return [name.replace(/[*`]/g, ""), { state: state.replace(/.*&nbsp;/, ""), version, last, waits }];
    }),
  );
}

/** Throws unless exactly one is open. */
export function readDashboard(github: { issues(): AnyIssue[] }) {
  const open = github.issues().filter((issue) => issue.open && isDashboard(issue));
  if (open.length !== 1) throw new Error(`${open.length} dashboards are open.`);
  const [{ number, body }] = open;
  return { number, body, rows: tableRows(body) };
}

export function dashboardStates(github: { issues(): AnyIssue[] }): Record<string, string> {
  return Object.fromEntries(Object.entries(readDashboard(github).rows).map(([name, { state }]) => [name, state]));
}
