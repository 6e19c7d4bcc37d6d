import { z } from "zod";
import { examine } from "../chat/doctor.ts";
import { operation } from "../core/operations/operation.ts";

const CheckShape = z
  .object({
    name: z.string(),
    status: z.enum(["ok", "warning", "failed"]),
    detail: z.string(),
    fix: z.string().nullable(),
  })
  .meta({ id: "Check" });

export const doctorOperation = operation({
  name: "service.check",
  summary:
    "Check the database, Redis, chat tokens, scopes and channels, and say how to fix each. What is mended resumes.",
  callers: ["admin"],
  input: z.strictObject({}),
  output: z.object({ ok: z.boolean(), checks: z.array(CheckShape) }),
  async run({ runtime }) {
    const checks = await examine(runtime);
    return { ok: checks.every(({ status }) => status !== "failed"), checks };
  },
});
