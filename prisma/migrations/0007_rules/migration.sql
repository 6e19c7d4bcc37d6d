-- AlterTable
ALTER TABLE "gate" ADD COLUMN     "answerers" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "any_approver" BOOLEAN NOT NULL DEFAULT false;

-- AlterTable
ALTER TABLE "goal" ADD COLUMN     "own_turns" INTEGER NOT NULL DEFAULT 0;

-- AlterTable
ALTER TABLE "todo" ADD COLUMN     "failing" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "person_fields" TEXT[] DEFAULT ARRAY[]::TEXT[],
ADD COLUMN     "person_review" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "waiting_since" INTEGER;

-- Stored charges stay where they were, so each goal's total is still their sum.
ALTER TABLE "turn" ADD COLUMN     "charged_at" TIMESTAMPTZ(3);
UPDATE "turn" SET "charged_at" = "began_at";
ALTER TABLE "turn" ALTER COLUMN "charged_at" SET NOT NULL;

-- Nobody gains the right to answer a gate that is already open.
UPDATE "gate" SET "answerers" = "goal"."owners" || ARRAY(
  SELECT person FROM unnest("goal"."approvers") person
  WHERE person = ANY("gate"."approvers") AND person <> ALL("goal"."owners"))
FROM "goal" WHERE "goal"."id" = "gate"."goal" AND "gate"."status" = 'open';

UPDATE "todo" SET "person_review" = true WHERE "id" IN (SELECT "todo" FROM "gate" WHERE "kind" = 'review');

-- The history says which fields a person has edited. They count as the person's even if an agent changed them afterwards.
-- A time given when a person added the todo counts too. A monitor that has had a turn keeps its own time.
UPDATE "todo" SET "person_fields" = CASE
  WHEN "every_seconds" IS NOT NULL AND "fence" > 0 THEN array_remove(found.fields, 'not_before') ELSE found.fields END
FROM (
  SELECT "todo", array_agg(DISTINCT field) AS fields
  FROM (
    SELECT "todo", jsonb_array_elements_text(CASE "type"
      WHEN 'todo.edited' THEN "data" -> 'fields' WHEN 'todo.moved' THEN '["position"]' ELSE '["status"]' END) AS field
    FROM "event"
    WHERE "actor_kind" IN ('person', 'admin')
      AND ("type" IN ('todo.edited', 'todo.moved') OR ("type" = 'todo.reopened' AND "data" ->> 'from' = 'cancelled'))
    UNION ALL
    SELECT "id", 'not_before' FROM "todo"
    WHERE "not_before" IS NOT NULL AND "added_by" IS NULL AND "origin" ->> 'kind' IN ('person', 'admin', 'gate')
  ) named
  GROUP BY "todo"
) found
WHERE found."todo" = "todo"."id";

-- A failure in a work turn is still owed a pass, unless one that counts came later. Work that is already in review or
-- done was handed in under the old rule, and is left alone.
UPDATE "todo" SET "failing" = found.kinds
FROM (
  SELECT failed."todo", array_agg(DISTINCT failed."kind") AS kinds
  FROM "evidence" failed JOIN "turn" ON "turn"."id" = failed."turn" AND "turn"."kind" IN ('work', 'repair')
  WHERE NOT failed."passed" AND NOT EXISTS (
    SELECT FROM "evidence" later
    WHERE later."todo" = failed."todo" AND later."seq" > failed."seq" AND later."kind" = failed."kind"
      AND later."passed" AND later."epoch" <> 0
      AND (later."ref" IS NOT NULL OR NOT EXISTS (
        SELECT FROM "evidence" anchor
        WHERE anchor."todo" = later."todo" AND anchor."seq" < later."seq" AND anchor."ref" IS NOT NULL)))
  GROUP BY failed."todo"
) found
WHERE found."todo" = "todo"."id" AND "todo"."stage" IN ('open', 'blocked', 'cancelled');

-- A person's ready todo starts to count its wait now.
UPDATE "todo" SET "waiting_since" = 0
WHERE "claimable" AND "added_by" IS NULL AND "origin" ->> 'kind' IN ('person', 'admin', 'gate', 'import');

-- An unused grant ends if its todo was cancelled or taken back after it was given, or if it came from an option that reads as a no.
UPDATE "gate" SET "grant_revoked_at" = "goal"."updated_at"
FROM "goal"
WHERE "goal"."id" = "gate"."goal" AND "answer" ->> 'effect' = 'approve' AND ("subject" IS NOT NULL OR "command" IS NOT NULL)
  AND "grant_used_at" IS NULL AND "grant_revoked_at" IS NULL
  AND (
    EXISTS (
      SELECT FROM "event"
      WHERE "event"."goal" = "gate"."goal" AND "event"."seq" > "gate"."seq" AND "event"."todo" = "gate"."todo"
        AND "event"."at" >= "gate"."closed_at"
        AND ("event"."type" = 'todo.cancelled' OR (
          "event"."type" = 'lease.revoked' AND "event"."data" ->> 'reason' IN ('revoked', 'member_removed')
          -- A lane's stage has no way to ask again unless it sees the grant end.
          AND "gate"."cause" IS DISTINCT FROM 'lane')))
    OR ("action" IS NOT NULL AND EXISTS (
      SELECT FROM jsonb_array_elements("options") chosen, unnest(ARRAY[chosen ->> 'id', chosen ->> 'label']) word
      WHERE chosen ->> 'id' = "answer" ->> 'option' AND word ~* '^\W*(reject|deny|no|拒绝|否|不)\W*$')));

-- CreateIndex
CREATE INDEX "todo_waiting" ON "todo"("goal", "priority", "waiting_since", "position") WHERE (claimable AND (waiting_since IS NOT NULL));

-- CreateIndex
CREATE INDEX "turn_goal_charged_at_seq_idx" ON "turn"("goal", "charged_at", "seq");
