import { expect, test } from "vitest";
import { isWindowOpen, nextOpening } from "../../src/model/window.ts";
import { windowSchema } from "../../src/spec/window-schema.ts";

const london = (from, to, days?) => ({ from, to, days, timezone: "Europe/London" });
const listsOf = (...windows) => windows.map((one) => [windowSchema.parse(one)]);
const at = (time) => Date.parse(`${time}Z`);

// In 2030, London's clocks go forward on Sunday 31 March at 01:00 UTC, and back on Sunday 27 October at 01:00 UTC.
test.each([
  ["in winter", london("09:00", "16:00"), "2030-01-01T08:59:59", "2030-01-01T09:00"],
  ["in summer", london("09:00", "16:00"), "2030-07-01T07:00", "2030-07-01T08:00"],
  ["while it is open", london("09:00", "16:00"), "2030-01-01T15:59:59", "2030-01-01T15:59:59"],
  ["as it closes", london("09:00", "16:00"), "2030-01-01T16:00", "2030-01-02T09:00"],
  [
    "over the weekend on which the clocks change",
    london("09:07", "16:00", "mon"),
    "2030-03-29T12:00",
    "2030-04-01T08:07",
  ],
  [
    "after midnight, by the day on which it opened",
    london("22:00", "02:00", "sun"),
    "2030-01-07T01:00",
    "2030-01-07T01:00",
  ],
  [
    "not in the small hours of that day itself",
    london("22:00", "02:00", "sun"),
    "2030-01-06T01:00",
    "2030-01-06T22:00",
  ],
  ["until midnight", london("23:00", "00:00", "tue"), "2030-01-02T00:00", "2030-01-08T23:00"],
  ["when its start is skipped", london("01:30", "03:00"), "2030-03-31T00:10", "2030-03-31T01:00"],
  ["a week later, when all of it is skipped", london("01:10", "01:50", "sun"), "2030-03-25T00:00", "2030-04-07T00:10"],
  ["again in the hour that is repeated", london("01:10", "01:20"), "2030-10-27T00:30", "2030-10-27T01:10"],
  ["on the zone's own day", { days: ["Mon"], timezone: "Asia/Kathmandu" }, "2030-01-05T00:00", "2030-01-06T18:15"],
])("a window opens %s", (_, window, from, opens) => {
  expect(nextOpening(listsOf(window), at(from))).toBe(at(opens));
  expect(isWindowOpen(listsOf(window), at(from))).toBe(from === opens);
});

test("the windows of two names are open only together", () => {
  const [morning, noon, night] = [london("08:00", "12:00"), london("11:30", "14:00"), london("20:00", "06:00")];
  expect(nextOpening(listsOf(morning, noon), at("2030-01-01T00:00"))).toBe(at("2030-01-01T11:30"));
  expect(nextOpening(listsOf(morning, night), at("2030-01-01T00:00"))).toBeUndefined();
});
