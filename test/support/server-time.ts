import type { GitHub } from "./github/index.ts";

/** The environment of a child whose clock starts at the stand-in's time, however far that has been advanced. */
export function atServerTime(github: GitHub): { NODE_OPTIONS: string } {
  const script = `const real = Date.now; Date.now = () => real() + ${github.now() - Date.now()};`;
  return { NODE_OPTIONS: `--import=data:text/javascript,${encodeURIComponent(script)}` };
}
