import { expect, test } from "vitest";
import { BoundedOutput } from "../../src/system/bounded-output.ts";

const MIB = 2 ** 20;
const NOISE = Buffer.from(`${"é".repeat(511)}.\n`.repeat(1024));

function collect(pieces, keeps?) {
  const lines = [];
  const output = new BoundedOutput({ keeps }, (line) => lines.push(line));
  for (const piece of pieces) output.push(Buffer.from(piece));
  return { text: output.finish(), lines };
}

test("a short output is kept as it is, wherever its pieces end", () => {
  const bytes = Buffer.from("né\r\n\nlast");
  const pieces = [...bytes].map((byte) => [byte]);
  expect(collect(pieces)).toEqual({ text: "né\r\n\nlast", lines: ["né", "", "last"] });
});

test("of a long one it keeps the start, the end and the lines that count, each once and in order", () => {
  const noise = Array.from({ length: 15 }, () => NOISE);
  const { text, lines } = collect(["first\n", ...noise, "ev", "ent 1\n", ...noise, "event 2\nlast"], (line) =>
    line.startsWith("event"),
  );
  const marks = ["first", expect.stringContaining("left out"), "event 1", "event 2", "last"];
  expect(text.split("\n").filter((line) => !line.endsWith("é."))).toEqual(marks);
  expect(lines.filter((line) => !line.endsWith("é."))).toEqual(marks);
  expect(Buffer.byteLength(text)).toBeLessThan(11 * MIB);
});

test("a line that never ends is left out whole", () => {
  const { lines } = collect(["a\n", ...Array.from({ length: 33 }, () => Buffer.alloc(MIB, "s")), "\nb\n"]);
  expect(lines).toEqual(["a", "[A line of more than 32 MiB is left out.]", "b"]);
});
