/**
 * Stored field names are a released format, and do not follow renames in the code. Each table gives the stored name of
 * the fields that have a different name in the code. A nested table is for the object under that field.
 */
export interface FieldNames {
  [field: string]: string | FieldNames;
}

export const CLUSTER_FIELDS: FieldNames = {
  needsUnlock: "needsPerson",
  clearEngineLocks: "toUnlock",
  firstAppliedAs: "born",
  encryptedAssets: "sealedAssets",
  parked: { resumeCounts: "nudges", unreportedBy: "untold" },
};

export const THREAD_FIELDS: FieldNames = {
  commentTexts: "drafts",
  trustedCommits: "vouched",
  resumeCount: "nudges",
};

export function toStoredNames(record: object, names: FieldNames): object {
  return renameFields(record, names, toStoredNames, (field) => {
    const stored = names[field];
    return typeof stored === "string" ? stored : field;
  });
}

export function fromStoredNames(stored: object, names: FieldNames): object {
  const fieldOf = (key: string) => Object.keys(names).find((field) => names[field] === key) ?? key;
  return renameFields(stored, names, fromStoredNames, fieldOf);
}

function renameFields(
  data: object,
  names: FieldNames,
  descend: (data: object, names: FieldNames) => object,
  rename: (key: string) => string,
): object {
  return Object.fromEntries(
    Object.entries(data).map(([key, value]: [string, unknown]) => {
      const nested = Object.hasOwn(names, key) ? names[key] : undefined;
      const isNested = typeof nested === "object" && typeof value === "object" && value !== null;
      return [rename(key), isNested ? descend(value, nested) : value];
    }),
  );
}
