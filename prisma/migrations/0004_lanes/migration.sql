-- CreateTable
CREATE TABLE "lane_file" (
    "goal" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "yaml" TEXT NOT NULL,

    CONSTRAINT "lane_file_pkey" PRIMARY KEY ("goal","id")
);

-- CreateTable
CREATE TABLE "lane_run" (
    "id" TEXT NOT NULL,
    "goal" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "lane" JSONB NOT NULL,
    "inputs" JSONB NOT NULL,
    "key" TEXT,
    "schedule" TEXT,
    "signal" JSONB,
    "baselines" JSONB NOT NULL,
    "status" TEXT NOT NULL,
    "state" JSONB NOT NULL,
    "refs" TEXT[],
    "started_at" TIMESTAMPTZ(3) NOT NULL,
    "ended_at" TIMESTAMPTZ(3),

    CONSTRAINT "lane_run_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "lane_schedule" (
    "id" TEXT NOT NULL,
    "goal" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "lane" JSONB NOT NULL,
    "inputs" JSONB NOT NULL,
    "baselines" JSONB NOT NULL,
    "cron" TEXT NOT NULL,
    "time_zone" TEXT NOT NULL,
    "next_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "lane_schedule_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "explore_node" (
    "id" TEXT NOT NULL,
    "goal" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "kind" TEXT NOT NULL,
    "title" TEXT NOT NULL,
    "detail" TEXT,
    "parent" TEXT,
    "status" TEXT NOT NULL,
    "reason" TEXT,
    "retried" BOOLEAN NOT NULL,
    "todo" TEXT,
    "evidence" JSONB NOT NULL,
    "by" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "explore_node_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "explore_edge" (
    "goal" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "from" TEXT NOT NULL,
    "to" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "evidence" JSONB NOT NULL,
    "by" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "explore_edge_pkey" PRIMARY KEY ("goal","seq")
);

-- CreateTable
CREATE TABLE "learner" (
    "goal" TEXT NOT NULL,
    "agent" TEXT NOT NULL,

    CONSTRAINT "learner_pkey" PRIMARY KEY ("goal","agent")
);

-- CreateTable
CREATE TABLE "lesson" (
    "id" TEXT NOT NULL,
    "goal" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "text" TEXT NOT NULL,
    "status" TEXT NOT NULL,
    "match" JSONB NOT NULL,
    "source" JSONB NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "lesson_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "github_connection" (
    "goal" TEXT NOT NULL,
    "repository" TEXT NOT NULL,
    "label" TEXT,
    "lane" TEXT NOT NULL,
    "inputs" JSONB NOT NULL,

    CONSTRAINT "github_connection_pkey" PRIMARY KEY ("goal","repository")
);

-- CreateTable
CREATE TABLE "github_branch" (
    "repository" TEXT NOT NULL,
    "ref" TEXT NOT NULL,
    "head" JSONB NOT NULL,

    CONSTRAINT "github_branch_pkey" PRIMARY KEY ("repository","ref")
);

-- CreateTable
CREATE TABLE "github_report" (
    "repository" TEXT NOT NULL,
    "sha" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "summary" TEXT NOT NULL,
    "url" TEXT,
    "passed" BOOLEAN NOT NULL,
    "rank" DOUBLE PRECISION NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "github_report_pkey" PRIMARY KEY ("repository","sha","kind")
);

-- CreateTable
CREATE TABLE "github_delivery" (
    "id" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "github_delivery_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "lane_run_goal_seq_idx" ON "lane_run"("goal", "seq");

-- CreateIndex
CREATE INDEX "lane_run_goal_key_seq_idx" ON "lane_run"("goal", "key", "seq");

-- CreateIndex
CREATE INDEX "lane_run_running" ON "lane_run"("goal") WHERE (ended_at IS NULL);

-- CreateIndex
CREATE INDEX "lane_schedule_next_at_idx" ON "lane_schedule"("next_at");

-- CreateIndex
CREATE UNIQUE INDEX "lane_schedule_goal_key_key" ON "lane_schedule"("goal", "key");

-- CreateIndex
CREATE INDEX "explore_node_goal_seq_idx" ON "explore_node"("goal", "seq");

-- CreateIndex
CREATE INDEX "lesson_goal_status_seq_idx" ON "lesson"("goal", "status", "seq");

-- CreateIndex
CREATE INDEX "github_connection_repository_idx" ON "github_connection"("repository");

-- CreateIndex
CREATE INDEX "github_report_at_idx" ON "github_report"("at");

-- CreateIndex
CREATE INDEX "github_delivery_at_idx" ON "github_delivery"("at");
