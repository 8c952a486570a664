import { distance } from "fastest-levenshtein";

const normalise = (word: string) => word.normalize("NFC").toLowerCase().replace(/[-_ ]/g, "");
const sortedLetters = (word: string) => [...word].sort().join("");

/** The known word that was most likely meant, when one is near enough. */
export function closest(word: string, known: Iterable<string>): string | undefined {
  const typed = normalise(word);
  let best: string | undefined;
  let bestScore = Math.max(1, Math.floor(typed.length / 3)) + 1;
  if (typed.length > 200) return undefined;
  for (const candidate of known) {
    const other = normalise(candidate);
    let score = distance(typed, other);
    // Two swapped letters count as one typo.
    if (score === 2 && sortedLetters(typed) === sortedLetters(other)) score = 1;
    // A letter too few or too many at the end, as in "stage", is likelier than a wrong one.
    if (score === 1 && (other.startsWith(typed) || typed.startsWith(other))) score = 0.5;
    if (score < bestScore) [best, bestScore] = [candidate, score];
  }
  return best;
}

export function didYouMean(word: string, known: Iterable<string>): string | undefined {
  const meant = closest(word, known);
  return meant === undefined ? undefined : `Did you mean ${quote(meant)}?`;
}

/** Quotes a user's text for a message: on one line, and truncated. */
export function quote(text: string): string {
  return JSON.stringify(text.length > 120 ? `${text.slice(0, 120)}…` : text);
}
