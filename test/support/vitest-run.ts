import { removeTempDirs, tempDir } from "./temp.ts";

/** Gives all test files one folder, so that the first to need the bundle builds it for the rest. */
export default async function setup() {
  process.env.SLIPWAY_TEST_RUN = await tempDir();
  return removeTempDirs;
}
