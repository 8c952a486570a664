/** The first line of a module that calls `peakKilobytes` in another process. */
export const IMPORT_PEAK = `import { peakKilobytes } from "${new URL("peak-kilobytes.js", import.meta.url)}";`;

/** Arguments with which Node prints its peak resident size, in kB, as the last line of its stderr. */
export const PRINT_PEAK_MEMORY = [
  "--import",
  `data:text/javascript,${encodeURIComponent(`${IMPORT_PEAK} process.on("exit", () => console.error(peakKilobytes()));`)}`,
];
