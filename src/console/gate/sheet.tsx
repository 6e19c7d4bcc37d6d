import type { Goal } from "../data/api.ts";
import { useQuery, useTitles } from "../data/query.ts";
import { Loaded } from "../ui/bits.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { t } from "../words/index.ts";
import { GateCard, mayAnswer } from "./card.tsx";

export function GateSheet({ goal, id, me, onClose }: { goal: Goal; id: string; me: string; onClose(): void }) {
  const query = useQuery("gate.get", { goal: goal.id, gate: id });
  const titles = useTitles(goal.id, [query.data?.gate.todo ?? null]);
  return (
    <Dialog sheet title={t("Gate")} onClose={onClose}>
      <Loaded query={query}>
        {({ gate }) => (
          <GateCard
            gate={gate}
            me={me}
            mayAnswer={mayAnswer(goal, gate, me)}
            showGoal
            todoTitle={titles.get(gate.todo ?? "")}
          />
        )}
      </Loaded>
    </Dialog>
  );
}
