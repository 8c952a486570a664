/** A commit of a `git fast-import` script. `parents` are marks, such as ":1", or IDs. In `files`, `null` deletes. */
export function importedCommit({ ref, mark, parents = [], files = {}, at = 1_700_000_000 + mark }): string {
  const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  return [
    `commit ${ref}\nmark :${mark}\ncommitter alice <alice@example.com> ${at} +0000\n${data(`Change ${mark}`)}`,
    ...parents.map((parent, index) => `${index === 0 ? "from" : "merge"} ${parent}\n`),
    ...Object.entries(files).map(([path, text]) =>
      text === null ? `D ${path}\n` : `M 100644 inline ${path}\n${data(text)}`,
    ),
  ].join("");
}
