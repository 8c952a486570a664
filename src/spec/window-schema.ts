import * as z from "zod";
import { DAYS, type ApplyWindow } from "../model/wait.ts";
import { listOf, mapping, matching, mustBe } from "./fields.ts";
import { quote } from "./suggest.ts";

const time = matching(
  /^(?:(?:[01]?\d|2[0-3]):[0-5]\d|24:00)$/,
  "a time of day",
  'Write it on the 24-hour clock, as in "09:00" or "17:30".',
).transform((text) => Number(text.slice(0, -3)) * 60 + Number(text.slice(-2)));

/** `Intl` also takes abbreviations, and reads "BST" as Bangladesh. */
function isTimeZone(name: string): boolean {
  try {
    new Intl.DateTimeFormat("en-US", { timeZone: name });
    return name.includes("/") || /^(?:UTC|GMT)$/i.test(name);
  } catch {
    return false;
  }
}

const day = z
  .string()
  .meta({ enum: [...DAYS] })
  .refine((name) => DAYS.some((one) => one === name.toLowerCase()), {
    error: (issue) => `${quote(String(issue.input))} is not a day.`,
    params: { fix: `List each day as one of: ${DAYS.join(", ")}.` },
  });

const MINUTES_IN_DAY = 24 * 60;

export const windowSchema = mapping({
  days: listOf(day).optional(),
  from: time.optional(),
  to: time.optional(),
  timezone: z
    .string()
    .refine(isTimeZone, mustBe("a time zone", "Use its IANA name, as in Europe/London, America/New_York or UTC."))
    .optional(),
})
  .refine(({ days, from, to }) => (days ?? from ?? to) !== undefined, {
    error: "The window is empty.",
    params: { fix: 'Give it "days", or "from" and "to".' },
  })
  .refine(({ days }) => days?.length !== 0, {
    error: "The window is empty: it has no day.",
    params: { fix: 'Name at least one, or leave "days" out for every day.' },
  })
  .refine(({ from = 0, to = MINUTES_IN_DAY }) => from !== to && from !== MINUTES_IN_DAY, {
    error: "The window is empty: it ends as it begins.",
    params: { fix: 'Change "from" or "to". A whole day runs from "00:00" to "24:00".' },
  })
  .transform(({ days, from = 0, to = MINUTES_IN_DAY, timezone = "UTC" }): ApplyWindow => ({
    days: DAYS.filter((one) => days?.some((name) => name.toLowerCase() === one) ?? true),
    from,
    to,
    timezone,
  }));
