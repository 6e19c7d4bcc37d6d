import { checkAnswers, checkCards } from "./gates.ts";
import { checkFences, checkOverlaps, checkSlots } from "./leases.ts";
import { checkWrites } from "./writes.ts";

export const CHECKS = [checkWrites, checkFences, checkOverlaps, checkSlots, checkAnswers, checkCards];
