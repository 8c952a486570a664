import * as z from "zod";
import type { PolicyCheck } from "../model/check.ts";
import { mapping, nonEmptyText } from "./fields.ts";

const namedCheck = mapping({
  name: nonEmptyText.optional(),
  run: nonEmptyText,
  level: z.enum(["error", "warn"]).default("error"),
}).transform(({ name, run, level }) => ({ name: name ?? run, run, level }));

export const checkSchema: z.ZodType<PolicyCheck> = z.union([nonEmptyText, namedCheck]);
