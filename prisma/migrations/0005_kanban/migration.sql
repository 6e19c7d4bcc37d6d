-- CreateTable
CREATE TABLE "lark_usage" (
    "month" TEXT NOT NULL,
    "calls" INTEGER NOT NULL,

    CONSTRAINT "lark_usage_pkey" PRIMARY KEY ("month")
);

-- CreateTable
CREATE TABLE "kanban_base" (
    "id" TEXT NOT NULL,
    "url" TEXT NOT NULL,
    "language" TEXT NOT NULL,
    "made_for" TEXT,
    "layout" JSONB NOT NULL,
    "stale" BOOLEAN NOT NULL,
    "steps" TEXT[],
    "row_limit" INTEGER NOT NULL,
    "other_rows" INTEGER NOT NULL,
    "reconcile_at" TIMESTAMPTZ(3) NOT NULL,
    "made_at" TIMESTAMPTZ(3) NOT NULL,
    "synced_at" TIMESTAMPTZ(3) NOT NULL,
    "sync_calls" INTEGER NOT NULL,
    "failures" INTEGER NOT NULL,
    "retry_at" TIMESTAMPTZ(3),
    "fault" JSONB,

    CONSTRAINT "kanban_base_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "kanban" (
    "goal" TEXT NOT NULL,
    "base" TEXT NOT NULL,
    "marked_seq" INTEGER,

    CONSTRAINT "kanban_pkey" PRIMARY KEY ("goal")
);

-- CreateTable
CREATE TABLE "kanban_row" (
    "base" TEXT NOT NULL,
    "sheet" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "goal" TEXT,
    "record" TEXT,
    "shown" JSONB NOT NULL,
    "revisions" JSONB NOT NULL,
    "dirty" BOOLEAN NOT NULL,
    "retired" BOOLEAN NOT NULL,
    "token" TEXT,
    "ref" TEXT,
    "notice" JSONB,

    CONSTRAINT "kanban_row_pkey" PRIMARY KEY ("base","sheet","key")
);

-- CreateTable
CREATE TABLE "kanban_inbox" (
    "id" BIGSERIAL NOT NULL,
    "base" TEXT NOT NULL,
    "message" JSONB NOT NULL,

    CONSTRAINT "kanban_inbox_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "kanban_writer" (
    "id" TEXT NOT NULL,
    "writer" TEXT NOT NULL,
    "until" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "kanban_writer_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "kanban_base_idx" ON "kanban"("base");

-- CreateIndex
CREATE INDEX "kanban_row_base_record_idx" ON "kanban_row"("base", "record");

-- CreateIndex
CREATE INDEX "kanban_row_dirty" ON "kanban_row"("base", "sheet", "key") WHERE (dirty);

-- CreateIndex
CREATE INDEX "kanban_row_ref" ON "kanban_row"("goal", "ref") WHERE (ref IS NOT NULL);

-- CreateIndex
CREATE INDEX "kanban_inbox_base_id_idx" ON "kanban_inbox"("base", "id");
