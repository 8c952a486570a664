/* What Slipway knows of the flags of OpenTofu and Terraform, which `TF_CLI_ARGS` can add to its commands. */

export interface RefusedFlag {
  /** Completes "…, which". */
  effect: string;
  advice?: string;
  /** For a switch: the setting that is refused. The other one is the default. */
  when?: boolean;
  /** The commands in which it does no harm. */
  harmlessIn?: string[];
}

const PARTIAL: RefusedFlag = {
  effect: "would make the plan partial",
  advice: "To apply a part first, give it a pull request or a stage of its own.",
};
const OTHER_STATE: RefusedFlag = {
  effect: "would point the engine at another state",
  advice: "Choose the state with `backendConfig` or `workspace` in the spec.",
};
const MOVES_STATE: RefusedFlag = {
  effect: "would copy state between backends during a plan",
  advice: "Migrate the state once, by hand.",
  when: true,
};

export const REFUSED_FLAGS = new Map<string, RefusedFlag>(
  Object.entries({
    target: PARTIAL,
    "target-file": PARTIAL,
    exclude: PARTIAL,
    "exclude-file": PARTIAL,
    invoke: PARTIAL,
    "allow-deferral": { ...PARTIAL, when: true },
    destroy: {
      effect: "would plan the destruction of everything",
      advice: "To tear a stage down, set `state: absent` in the spec.",
      when: true,
    },
    refresh: { effect: "would hide what was changed outside git", when: false },
    "refresh-only": { effect: "would leave every change out of the plan", when: true },
    replace: {
      effect: "would replace the object in every plan",
      advice: "To replace it once, use `/plan --replace ADDRESS` or `slipway plan --replace ADDRESS`.",
    },
    state: OTHER_STATE,
    "state-out": OTHER_STATE,
    backend: { ...OTHER_STATE, when: false },
    "migrate-state": MOVES_STATE,
    "force-copy": MOVES_STATE,
    chdir: { effect: "would run another root module", advice: "Choose the root with `dir` in the spec." },
    "from-module": { effect: "would run code that is not in the repository" },
    "generate-config-out": { effect: "would plan code that is not in the repository" },
    lock: {
      effect: "would let two writers change the state at once",
      advice: "Plans take no lock as it is.",
      when: false,
      harmlessIn: ["init", "plan"],
    },
    "detailed-exitcode": { effect: "would make a plan with changes read as a failure", when: true },
    "show-sensitive": { effect: "would print secrets", when: true },
  }),
);

/** Harmless flags whose value may be the next word. */
export const FLAGS_WITH_VALUE = new Set([
  ...["var", "var-file", "backend-config", "parallelism", "lock-timeout", "lockfile", "plugin-dir"],
  ...["test-directory", "deprecation", "backup", "out"],
]);

export const HARMLESS_SWITCHES = new Set([
  ...["no-color", "input", "json", "concise", "compact-warnings", "consolidate-warnings", "consolidate-errors"],
  ...["auto-approve", "upgrade", "update", "reconfigure", "get", "ignore-remote-version"],
]);
