import type { InputOf, OperationName, OutputOf } from "../server/registry.ts";

type WithOptionalGoal<Fields> = Fields extends { goal: string } ? Omit<Fields, "goal"> & { goal?: string } : Fields;

export type { OperationName };

/** What an operation takes. `goal` may be left to the client's default. */
export type Input<Name extends OperationName> = WithOptionalGoal<InputOf<Name>>;

export type Output<Name extends OperationName> = OutputOf<Name>;

export type Gate = Output<"gate.get">["gate"];
export type Attachment = Output<"attachment.add">["attachment"];
export type Brief = NonNullable<Output<"turn.begin">["brief"]>;

type Begun = Output<"turn.begin">;

/** A turn that `turn.begin` opened. */
export interface OpenTurn {
  goal: string;
  turn: NonNullable<Begun["turn"]>;
  lease: NonNullable<Begun["lease"]>;
  brief: Brief;
}

/** How a turn ends: its outcome, evidence, handoff and cost. */
export type TurnReport = Omit<Input<"turn.finish">, "goal" | "turn">;
