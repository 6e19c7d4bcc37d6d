import { Validator } from "@seriousme/openapi-schema-validator";
import { afterAll, expect, test } from "vitest";
import { operations } from "../../../src/server/registry.ts";
import { startTestService } from "../../support/service.ts";

const loopgate = await startTestService();
afterAll(() => loopgate.stop());

test("/openapi.json passes an independent validator, and has every operation", async () => {
  const document = await (await fetch(`${loopgate.url}/openapi.json`)).json();
  const validator = new Validator();
  expect(await validator.validate(structuredClone(document))).toEqual({ valid: true });
  expect(Object.keys(document.paths)).toEqual([
    ...operations.map(({ name }) => `/v1/${name}`),
    "/v1/attachments",
    "/v1/attachments/{id}",
  ]);

  const { requestBody, responses } = validator.resolveRefs().paths["/v1/gate.ask"].post;
  expect(requestBody.content["application/json"].schema).toMatchObject({
    required: ["goal", "question"],
    additionalProperties: false,
  });
  const { gate } = responses[200].content["application/json"].schema.properties;
  expect(gate.properties.status.enum).toContain("answered");
  expect(gate.additionalProperties).toBeUndefined();
});
