-- AlterTable
ALTER TABLE "credential" ADD COLUMN     "fence" INTEGER,
ADD COLUMN     "goal" TEXT,
ADD COLUMN     "turn" TEXT;

-- AlterTable
ALTER TABLE "evidence" ADD COLUMN     "source" TEXT NOT NULL DEFAULT 'agent';

-- AlterTable
ALTER TABLE "gate" ADD COLUMN     "command" TEXT;

-- AlterTable
ALTER TABLE "goal" ADD COLUMN     "activity_seq" INTEGER NOT NULL DEFAULT 0;

-- AlterTable
ALTER TABLE "note" ADD COLUMN     "by_kind" TEXT NOT NULL DEFAULT 'person';

-- AlterTable
ALTER TABLE "turn" ADD COLUMN     "activity" TEXT,
ADD COLUMN     "claim" JSONB,
ADD COLUMN     "detail" TEXT,
ADD COLUMN     "reported_estimate" BOOLEAN NOT NULL DEFAULT false,
ADD COLUMN     "reported_tokens" BIGINT,
ADD COLUMN     "reported_usd" BIGINT,
ADD COLUMN     "supervised" BOOLEAN NOT NULL DEFAULT false;

-- A turn's reports move to columns of their own, since an open turn's charge can now differ from them.
UPDATE "turn"
SET "reported_usd" = CASE WHEN "usd_reported" THEN "usd" END,
    "reported_tokens" = CASE WHEN "tokens_reported" THEN "tokens" END
WHERE "usd_reported" OR "tokens_reported";

-- AlterTable
ALTER TABLE "turn" DROP COLUMN "tokens_reported",
DROP COLUMN "usd_reported";

-- The event that announced a piece of evidence says whether it came from GitHub.
UPDATE "evidence" SET "source" = 'github'
FROM "event"
WHERE "evidence"."turn" IS NULL AND "event"."goal" = "evidence"."goal" AND "event"."seq" = "evidence"."seq"
  AND "event"."actor_kind" = 'service' AND "event"."actor" = 'github';

-- CreateIndex
CREATE INDEX "gate_rejected" ON "gate"("goal", "fingerprint", "seq") WHERE ((answer ->> 'effect'::text) = 'reject'::text);

-- CreateIndex
CREATE INDEX "gate_unused_grant" ON "gate"("goal", "seq") WHERE (((answer ->> 'effect'::text) = 'approve'::text) AND (subject IS NOT NULL) AND (command IS NULL) AND (grant_used_at IS NULL) AND (grant_revoked_at IS NULL));

-- CreateIndex
CREATE INDEX "note_guidance" ON "note"("goal", "todo", "seq") WHERE (by_kind = 'person'::text);

-- CreateIndex
CREATE INDEX "note_by_agent" ON "note"("goal", "by", "at") WHERE (by_kind = 'agent'::text);
