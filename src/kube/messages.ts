/* Text that the helm and manifests engines share. */

export const NO_SAVED_PLAN = "There is no plan to work from: the last one failed, or none was made.";
export const OPENED_FOR_PLANNING = "A stage that was opened for planning cannot be applied.";

export function limitNotes(notes: string[], limit = 10): string[] {
  const more = notes.length - limit;
  return more > 0 ? [...notes.slice(0, limit), `There are ${more} more like these.`] : notes;
}
