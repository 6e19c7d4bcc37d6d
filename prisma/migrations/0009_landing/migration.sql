-- AlterTable
ALTER TABLE "evidence" ADD COLUMN     "attachments" JSONB NOT NULL DEFAULT '[]';

-- AlterTable
ALTER TABLE "gate" ADD COLUMN     "attachments" JSONB NOT NULL DEFAULT '[]',
ADD COLUMN     "diff" JSONB;

-- AlterTable
ALTER TABLE "goal" ADD COLUMN     "attachment_bytes" INTEGER NOT NULL DEFAULT 0;

-- AlterTable
ALTER TABLE "note" ADD COLUMN     "attachments" JSONB NOT NULL DEFAULT '[]';

-- AlterTable
ALTER TABLE "todo" ADD COLUMN     "change" JSONB,
ADD COLUMN     "tip" TEXT,
ADD COLUMN     "unlanded" BOOLEAN NOT NULL DEFAULT false;

-- CreateTable
CREATE TABLE "lander" (
    "goal" TEXT NOT NULL,
    "agent" TEXT NOT NULL,
    "place" TEXT NOT NULL,
    "until" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "lander_pkey" PRIMARY KEY ("goal")
);

-- CreateTable
CREATE TABLE "attachment" (
    "id" TEXT NOT NULL,
    "goal" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "media_type" TEXT NOT NULL,
    "bytes" INTEGER NOT NULL,
    "sha256" TEXT,
    "by" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL,
    "due_at" TIMESTAMPTZ(3),
    "removed_at" TIMESTAMPTZ(3),

    CONSTRAINT "attachment_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "attachment_chunk" (
    "attachment" TEXT NOT NULL,
    "position" INTEGER NOT NULL,
    "data" BYTEA NOT NULL,

    CONSTRAINT "attachment_chunk_pkey" PRIMARY KEY ("attachment","position")
);

-- CreateTable
CREATE TABLE "attachment_use" (
    "goal" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "attachment" TEXT NOT NULL,
    "todo" TEXT,
    "gate" TEXT,
    "at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "attachment_use_pkey" PRIMARY KEY ("attachment","seq")
);

-- CreateIndex
CREATE INDEX "attachment_goal_name_sha256_idx" ON "attachment"("goal", "name", "sha256");

-- CreateIndex
CREATE INDEX "attachment_due" ON "attachment"("due_at") WHERE (due_at IS NOT NULL);

-- CreateIndex
CREATE INDEX "attachment_use_todo_seq_idx" ON "attachment_use"("todo", "seq");

-- CreateIndex
CREATE INDEX "todo_unlanded" ON "todo"("goal", "closed_at") WHERE (unlanded);

-- CreateIndex
CREATE INDEX "todo_landed" ON "todo"("goal", "closed_at") WHERE ((change ->> 'landing'::text) = 'landed'::text);

-- AddForeignKey
ALTER TABLE "attachment_chunk" ADD CONSTRAINT "attachment_chunk_attachment_fkey" FOREIGN KEY ("attachment") REFERENCES "attachment"("id") ON DELETE CASCADE ON UPDATE CASCADE;
