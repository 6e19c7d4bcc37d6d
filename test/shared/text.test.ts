import { expect, test } from "vitest";
import { visible as kernelsVisible } from "../../src/core/kernel/visible.ts";
import { textDecoder, visible } from "../../src/shared/text.ts";

test("the console spells out the same unseen characters as a card does", () => {
  const everyCharacter = Array.from({ length: 0x110000 }, (_, point) => String.fromCodePoint(point)).join("");
  expect(visible("rm\u200b -rf")).toBe("rm‹U+200B› -rf");
  expect(visible(everyCharacter) === kernelsVisible(everyCharacter)).toBe(true);
});

test.each([
  ["UTF-8", Buffer.from("目标 é")],
  ["UTF-8 with a mark", Buffer.from("\ufeff目标 é")],
  ["UTF-16, little end first", Buffer.from("\ufeff目标 é", "utf16le")],
  ["UTF-16, big end first", Buffer.from("\ufeff目标 é", "utf16le").swap16()],
])("%s is decoded", (_name, bytes) => {
  expect(textDecoder(bytes).decode(bytes)).toBe("目标 é");
});
