import { test } from "vitest";
import { ODD_INPUTS } from "./odd-inputs.ts";

test.each(Object.entries(ODD_INPUTS))("%s is answered, or refused naming its file", (_, answer) => answer());
