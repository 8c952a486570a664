/** The folder of public test data, which is not part of the project. Tests that read it are skipped without it. */
export function corpusDir(): string | undefined {
  return process.env.SLIPWAY_CORPUS || undefined;
}
