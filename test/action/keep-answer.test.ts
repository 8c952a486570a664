import { expect, test } from "vitest";
import { keepAnswer } from "../../src/action/keep-answer.ts";

function keep(answer) {
  const clock = { time: 0, now: () => clock.time };
  return { clock, take: keepAnswer(7, answer, clock) };
}

test("an early answer serves the first question about its subject, and no other", async () => {
  const { take } = keep(Promise.resolve("open"));
  expect(take(8)).toBeUndefined();
  expect(await take(7)).toBe("open");
  expect(take(7)).toBeUndefined();
});

test("an early error reaches whoever asks first", async () => {
  await expect(keep(Promise.reject(new Error("502"))).take(7)).rejects.toThrow("502");
});

test("after a stall, an early answer is not used", () => {
  const { clock, take } = keep(Promise.resolve("open"));
  clock.time = 2000;
  expect(take(7)).toBeUndefined();
});
