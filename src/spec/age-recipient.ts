const ALPHABET = "qpzry9x8gf2tvdw0s3jn54khce6mua7l";
const GENERATOR = [0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd, 0x2a1462b3];

/** Checks the Bech32 checksum too: a mistyped key would otherwise be found only after an apply. */
export function isAgeRecipient(text: string): boolean {
  const [, prefix, data] = /^(age|age1pq|age1tag|age1tagpq)1([02-9ac-hj-np-z]{58,})$/.exec(text) ?? [];
  if (!prefix || !data || (prefix === "age" && data.length !== 58)) return false;
  const codes = [...prefix].map((letter) => letter.charCodeAt(0));
  const words = [...data].map((letter) => ALPHABET.indexOf(letter));
  let sum = 1;
  for (const word of [...codes.map((code) => code >> 5), 0, ...codes.map((code) => code & 31), ...words]) {
    const top = sum >> 25;
    sum = GENERATOR.reduce((acc, term, bit) => ((top >> bit) & 1 ? acc ^ term : acc), ((sum & 0x1ffffff) << 5) ^ word);
  }
  return sum === 1;
}
