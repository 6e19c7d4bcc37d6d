import { checkAnswers, checkCards } from "./gates.ts";
import { checkFences, checkMoney, checkOverlaps, checkSlots } from "./leases.ts";
import { checkWrites } from "./writes.ts";

export const CHECKS = [checkWrites, checkFences, checkOverlaps, checkSlots, checkMoney, checkAnswers, checkCards];
