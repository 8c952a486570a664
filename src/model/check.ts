import * as z from "zod";

export interface NamedCheck {
  name: string;
  run: string;
  level: "error" | "warn";
}

/** One of the policy's `checks`. A command alone stays a string, which is also how stored plans name it. */
export type PolicyCheck = string | NamedCheck;

export function toNamedCheck(check: PolicyCheck): NamedCheck {
  return typeof check === "string" ? { name: check, run: check, level: "error" } : check;
}

export function canBlock(check: PolicyCheck): boolean {
  return toNamedCheck(check).level === "error";
}

/** Whether a check that can block is missing from those that `ran`. Its name does not matter. */
export function lacksCheck(wanted: PolicyCheck[], ran: PolicyCheck[] = []): boolean {
  const commandsOf = (checks: PolicyCheck[]) => checks.filter(canBlock).map((check) => toNamedCheck(check).run);
  return commandsOf(wanted).some((command) => !commandsOf(ran).includes(command));
}

/** What a check had to say about one stage. It is shown, and no approval is bound to it. */
export const checkReportSchema = z.object({
  name: z.string(),
  stage: z.string(),
  outcome: z.enum(["passed", "warned", "failed"]),
  text: z.string(),
});
export type CheckReport = z.infer<typeof checkReportSchema>;
