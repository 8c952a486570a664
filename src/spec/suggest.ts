import { distance } from "fastest-levenshtein";

const plain = (word: string) => word.normalize("NFC").toLowerCase().replace(/[-_ ]/g, "");
const letters = (word: string) => [...word].sort().join("");

/** The known word that was most likely meant, when one is near enough. */
export function closest(word: string, known: Iterable<string>): string | undefined {
  const typed = plain(word);
  let best: string | undefined;
  let least = Math.max(1, Math.floor(typed.length / 3)) + 1;
  if (typed.length > 200) return undefined;
  for (const candidate of known) {
    const other = plain(candidate);
    let apart = distance(typed, other);
    // Two swapped letters are one slip.
    if (apart === 2 && letters(typed) === letters(other)) apart = 1;
    // A letter too few or too many at the end, as in "stage", is likelier than a wrong one.
    if (apart === 1 && (other.startsWith(typed) || typed.startsWith(other))) apart = 0.5;
    if (apart < least) [best, least] = [candidate, apart];
  }
  return best;
}

export function didYouMean(word: string, known: Iterable<string>): string | undefined {
  const meant = closest(word, known);
  return meant === undefined ? undefined : `Did you mean ${quote(meant)}?`;
}

/** A user's text inside a message: on one line, and short. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 120 ? `${text.slice(0, 120)}…` : text);
}
