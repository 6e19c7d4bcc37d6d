import type { Input } from "../../client/index.ts";

export const OBJECTIVE =
  "Demo: ship CSV export in 2.0. A scripted agent plays this goal; no model runs and nothing is published.";

/** Each step waits for the one before. A step with a `question` asks it first. */
export interface Step {
  title: string;
  says: string;
  question?: Input<"gate.ask">;
}

export const STEPS: Step[] = [
  { title: "Write the CSV encoder", says: "the encoder is written" },
  {
    title: "Publish 2.0.0",
    says: "2.0.0 is published",
    question: {
      question: "Publish 2.0.0 to the registry?",
      context:
        "This question comes from the demo's scripted agent, which now waits for you. Whatever you choose, nothing is really published.",
      options: [
        { id: "approve", label: "Approve", effect: "approve", description: "The agent goes on at once" },
        {
          id: "revise",
          label: "Ask for changes",
          effect: "revise",
          description: "The agent reads your comment and asks again",
        },
        { id: "reject", label: "Reject", effect: "reject", description: "The todo stays blocked until you reopen it" },
      ],
      recommend: "approve",
    },
  },
  { title: "Announce the release", says: "the release is announced" },
];
