import type { ErrorClass } from "../model/diagnostic.ts";

export interface ErrorKind {
  name: string;
  class: ErrorClass;
  /** Tested against the error as one line, in any letter case. */
  pattern: RegExp;
}

export function defineKinds(errorClass: ErrorClass, patternsByName: Record<string, RegExp[]>): ErrorKind[] {
  return Object.entries(patternsByName).map(([name, patterns]) => ({
    name,
    class: errorClass,
    pattern: new RegExp(patterns.map(({ source }) => source).join("|"), "i"),
  }));
}

/** A number counts as an HTTP status only after a word that says so: it could as well be a port, a line or a size. */
export function httpStatus(codes: string): RegExp {
  const label = String.raw`status[ _]?(?:code)?|(?:response|error) code|code|error|response|HTTP(?:/[\d.]+)?|returned`;
  return new RegExp(String.raw`\b(?:${label})["':= ]{1,4}(?:${codes})\b(?![.-]\w)`);
}
