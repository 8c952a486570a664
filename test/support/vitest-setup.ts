import { afterAll } from "vitest";
import { removeTempDirs } from "./temp.ts";

// A worker is ended by a signal, so its exit handlers never run.
afterAll(removeTempDirs);
