import { afterAll, afterEach } from "vitest";
import { throwViolations } from "./github/violations.ts";
import { removeTempDirs } from "./temp.ts";

afterEach(throwViolations);

// A worker is ended by a signal, so its exit handlers never run.
afterAll(removeTempDirs);
