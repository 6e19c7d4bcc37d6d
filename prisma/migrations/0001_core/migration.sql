-- The one clock. Unlike now(), it moves on inside a transaction; it is cut to the milliseconds that a JavaScript date holds.
CREATE FUNCTION loopgate_now() RETURNS timestamptz LANGUAGE sql VOLATILE
  AS $$ SELECT date_trunc('milliseconds', clock_timestamp()) $$;

-- CreateTable
CREATE TABLE "person" (
    "id" TEXT NOT NULL,
    "name" TEXT,
    "slack_user_id" TEXT,
    "lark_open_id" TEXT,
    "created_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "person_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "agent" (
    "id" TEXT NOT NULL,
    "capabilities" TEXT[],
    "registrar" TEXT,
    "wake_url" TEXT,
    "wake_secret" TEXT,
    "last_seen_at" TIMESTAMPTZ(3),
    "created_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "agent_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "credential" (
    "hash" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "holder_kind" TEXT NOT NULL,
    "holder" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL,
    "expires_at" TIMESTAMPTZ(3),

    CONSTRAINT "credential_pkey" PRIMARY KEY ("hash")
);

-- CreateTable
CREATE TABLE "goal" (
    "id" TEXT NOT NULL,
    "objective" TEXT NOT NULL,
    "scope" TEXT,
    "revision" INTEGER NOT NULL,
    "status" TEXT NOT NULL,
    "owners" TEXT[],
    "approvers" TEXT[],
    "authority" TEXT[],
    "language" TEXT NOT NULL,
    "time_zone" TEXT NOT NULL,
    "quiet_hours" JSONB,
    "digest" TEXT,
    "escalate_to" TEXT[],
    "max_turn_seconds" INTEGER NOT NULL,
    "repair_after_turns" INTEGER NOT NULL,
    "ask_after_turns" INTEGER NOT NULL,
    "quota" JSONB NOT NULL,
    "used" JSONB NOT NULL,
    "window_from" TIMESTAMPTZ(3) NOT NULL,
    "quota_level" TEXT NOT NULL,
    "gates" TEXT[],
    "rejections" TEXT[],
    "counts" JSONB NOT NULL,
    "watchers" INTEGER NOT NULL,
    "uses" TEXT[],
    "event_seq" INTEGER NOT NULL,
    "packet_seq" INTEGER NOT NULL,
    "last_position" INTEGER NOT NULL,
    "leases_due_at" TIMESTAMPTZ(3),
    "gates_due_at" TIMESTAMPTZ(3),
    "tick_at" TIMESTAMPTZ(3),
    "progress_at" TIMESTAMPTZ(3),
    "created_at" TIMESTAMPTZ(3) NOT NULL,
    "updated_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "goal_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "goal_version" (
    "goal" TEXT NOT NULL,
    "revision" INTEGER NOT NULL,
    "seq" INTEGER NOT NULL,
    "objective" TEXT NOT NULL,
    "scope" TEXT,
    "by" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "goal_version_pkey" PRIMARY KEY ("goal","revision")
);

-- CreateTable
CREATE TABLE "member" (
    "goal" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "role" TEXT NOT NULL,
    "quota" JSONB,

    CONSTRAINT "member_pkey" PRIMARY KEY ("goal","kind","id")
);

-- CreateTable
CREATE TABLE "binding" (
    "goal" TEXT NOT NULL,
    "platform" TEXT NOT NULL,
    "channel" TEXT NOT NULL,
    "bound_by" TEXT NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "binding_pkey" PRIMARY KEY ("goal","platform","channel")
);

-- CreateTable
CREATE TABLE "todo" (
    "id" TEXT NOT NULL,
    "goal" TEXT NOT NULL,
    "key" TEXT,
    "position" INTEGER NOT NULL,
    "title" TEXT NOT NULL,
    "description" TEXT,
    "priority" TEXT NOT NULL,
    "depends_on" TEXT[],
    "capabilities" TEXT[],
    "write_scope" TEXT[],
    "requires" TEXT[],
    "review" TEXT,
    "check" TEXT,
    "not_before" TIMESTAMPTZ(3),
    "every_seconds" INTEGER,
    "not_by" TEXT[],
    "beats" JSONB,
    "origin" JSONB NOT NULL,
    "added_by" TEXT,
    "untrusted" BOOLEAN NOT NULL,
    "stage" TEXT NOT NULL,
    "blocker" JSONB,
    "waiting_on" TEXT[],
    "cancelled_dependencies" TEXT[],
    "gates" TEXT[],
    "rejections" TEXT[],
    "was_rejected" BOOLEAN NOT NULL,
    "review_gate" TEXT,
    "review_basis" JSONB NOT NULL,
    "fence" INTEGER NOT NULL,
    "holder" TEXT,
    "turn" TEXT,
    "running" BOOLEAN NOT NULL,
    "lease_expires_at" TIMESTAMPTZ(3),
    "reserved_agent" TEXT,
    "reserved_capability" TEXT,
    "reserved_until" TIMESTAMPTZ(3),
    "authors" TEXT[],
    "last_agent" TEXT,
    "last_turn_seq" INTEGER NOT NULL,
    "turns" INTEGER NOT NULL,
    "stalls" INTEGER NOT NULL,
    "proof" JSONB NOT NULL,
    "anchored" BOOLEAN NOT NULL,
    "epoch" INTEGER NOT NULL,
    "status" TEXT NOT NULL,
    "claimable" BOOLEAN NOT NULL,
    "paths" TEXT[],
    "watched_refs" TEXT[],
    "created_at" TIMESTAMPTZ(3) NOT NULL,
    "closed_at" TIMESTAMPTZ(3),

    CONSTRAINT "todo_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "turn" (
    "id" TEXT NOT NULL,
    "goal" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "todo" TEXT NOT NULL,
    "agent" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "fence" INTEGER NOT NULL,
    "resumed" BOOLEAN NOT NULL,
    "goal_revision" INTEGER NOT NULL,
    "objective_changed" BOOLEAN NOT NULL,
    "began_at" TIMESTAMPTZ(3) NOT NULL,
    "ended_at" TIMESTAMPTZ(3),
    "outcome" TEXT,
    "reason" TEXT,
    "allowance_usd" BIGINT,
    "allowance_tokens" BIGINT,
    "usd" BIGINT NOT NULL,
    "tokens" BIGINT NOT NULL,
    "usd_reported" BOOLEAN NOT NULL,
    "tokens_reported" BOOLEAN NOT NULL,
    "evidence_count" INTEGER NOT NULL,
    "new_evidence" BOOLEAN NOT NULL,
    "follow_ups" BOOLEAN NOT NULL,

    CONSTRAINT "turn_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "gate" (
    "id" TEXT NOT NULL,
    "goal" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "kind" TEXT NOT NULL,
    "cause" TEXT,
    "status" TEXT NOT NULL,
    "question" TEXT NOT NULL,
    "context" TEXT,
    "options" JSONB NOT NULL,
    "recommend" TEXT,
    "todo" TEXT,
    "blocks" TEXT NOT NULL,
    "approvers" TEXT[],
    "needed" INTEGER NOT NULL,
    "action" TEXT,
    "subject" JSONB,
    "subject_epoch" INTEGER,
    "asked_by" TEXT NOT NULL,
    "asked_by_kind" TEXT NOT NULL,
    "agents" TEXT[],
    "shared" BOOLEAN NOT NULL,
    "fingerprint" TEXT NOT NULL,
    "votes" JSONB NOT NULL,
    "answer" JSONB,
    "grant_used_by" TEXT,
    "grant_used_at" TIMESTAMPTZ(3),
    "grant_revoked_at" TIMESTAMPTZ(3),
    "asked_at" TIMESTAMPTZ(3) NOT NULL,
    "deadline_at" TIMESTAMPTZ(3),
    "closed_at" TIMESTAMPTZ(3),

    CONSTRAINT "gate_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "ref" (
    "goal" TEXT NOT NULL,
    "id" TEXT NOT NULL,
    "revision" TEXT NOT NULL,
    "epoch" INTEGER NOT NULL,
    "posted_epoch" INTEGER,

    CONSTRAINT "ref_pkey" PRIMARY KEY ("goal","id")
);

-- CreateTable
CREATE TABLE "sighting" (
    "goal" TEXT NOT NULL,
    "ref" TEXT NOT NULL,
    "revision" TEXT NOT NULL,

    CONSTRAINT "sighting_pkey" PRIMARY KEY ("goal","ref","revision")
);

-- CreateTable
CREATE TABLE "evidence" (
    "goal" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "todo" TEXT NOT NULL,
    "turn" TEXT,
    "agent" TEXT,
    "kind" TEXT NOT NULL,
    "summary" TEXT NOT NULL,
    "url" TEXT,
    "ref" TEXT,
    "revision" TEXT,
    "passed" BOOLEAN NOT NULL,
    "metrics" JSONB,
    "epoch" INTEGER NOT NULL,
    "fingerprint" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "evidence_pkey" PRIMARY KEY ("goal","seq")
);

-- CreateTable
CREATE TABLE "handoff" (
    "goal" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "todo" TEXT NOT NULL,
    "turn" TEXT,
    "by" TEXT NOT NULL,
    "summary" TEXT NOT NULL,
    "next" TEXT,
    "verify" TEXT,
    "to_agent" TEXT,
    "to_capability" TEXT,
    "todos" TEXT[],
    "at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "handoff_pkey" PRIMARY KEY ("todo","seq")
);

-- CreateTable
CREATE TABLE "note" (
    "goal" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "todo" TEXT,
    "by" TEXT NOT NULL,
    "text" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "note_pkey" PRIMARY KEY ("goal","seq")
);

-- CreateTable
CREATE TABLE "event" (
    "goal" TEXT NOT NULL,
    "seq" INTEGER NOT NULL,
    "type" TEXT NOT NULL,
    "actor" TEXT NOT NULL,
    "actor_kind" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "todo" TEXT,
    "gate" TEXT,
    "data" JSONB NOT NULL,

    CONSTRAINT "event_pkey" PRIMARY KEY ("goal","seq")
);

-- CreateTable
CREATE TABLE "projection" (
    "id" TEXT NOT NULL,
    "goal" TEXT NOT NULL,
    "kind" TEXT NOT NULL,
    "subject" TEXT,
    "platform" TEXT,
    "channel" TEXT,
    "topics" TEXT[],
    "priority" INTEGER NOT NULL,
    "wanted" INTEGER NOT NULL,
    "delivered" INTEGER NOT NULL,
    "status" TEXT NOT NULL,
    "error" TEXT,
    "attempts" INTEGER NOT NULL,
    "state" JSONB NOT NULL,
    "due_at" TIMESTAMPTZ(3),
    "not_before" TIMESTAMPTZ(3),
    "writer" TEXT,
    "writer_until" TIMESTAMPTZ(3),
    "delivered_at" TIMESTAMPTZ(3),

    CONSTRAINT "projection_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "reply" (
    "caller" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "request_hash" TEXT NOT NULL,
    "body" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "reply_pkey" PRIMARY KEY ("caller","key")
);

-- CreateIndex
CREATE UNIQUE INDEX "person_slack_user_id_key" ON "person"("slack_user_id");

-- CreateIndex
CREATE UNIQUE INDEX "person_lark_open_id_key" ON "person"("lark_open_id");

-- CreateIndex
CREATE INDEX "credential_holder_kind_holder_idx" ON "credential"("holder_kind", "holder");

-- CreateIndex
CREATE INDEX "goal_leases_due_at_idx" ON "goal"("leases_due_at");

-- CreateIndex
CREATE INDEX "goal_gates_due_at_idx" ON "goal"("gates_due_at");

-- CreateIndex
CREATE INDEX "goal_tick_at_idx" ON "goal"("tick_at");

-- CreateIndex
CREATE INDEX "member_kind_id_idx" ON "member"("kind", "id");

-- CreateIndex
CREATE INDEX "binding_platform_channel_idx" ON "binding"("platform", "channel");

-- CreateIndex
CREATE INDEX "todo_goal_position_idx" ON "todo"("goal", "position");

-- CreateIndex
CREATE INDEX "todo_column" ON "todo"("goal", "status", "priority", "position");

-- CreateIndex
CREATE INDEX "todo_claimable" ON "todo"("goal", "priority", "position") WHERE (claimable);

-- CreateIndex
CREATE INDEX "todo_worked_last" ON "todo"("goal", "last_agent", "priority", "last_turn_seq" DESC) WHERE (claimable AND (last_agent IS NOT NULL));

-- CreateIndex
CREATE INDEX "todo_held" ON "todo"("goal", "holder") WHERE (holder IS NOT NULL);

-- CreateIndex
CREATE INDEX "todo_timed" ON "todo"("goal", "not_before") WHERE ((not_before IS NOT NULL) AND (closed_at IS NULL));

-- CreateIndex
CREATE INDEX "todo_reserved" ON "todo"("goal", "reserved_until") WHERE (reserved_until IS NOT NULL);

-- CreateIndex
CREATE INDEX "todo_closed" ON "todo"("goal", "status", "closed_at" DESC) WHERE (closed_at IS NOT NULL);

-- CreateIndex
CREATE INDEX "todo_watching" ON "todo"("goal") WHERE (cardinality(watched_refs) > 0);

-- CreateIndex
CREATE INDEX "todo_dependents" ON "todo" USING GIN ("depends_on") WHERE (cardinality(depends_on) > 0);

-- CreateIndex
CREATE UNIQUE INDEX "todo_goal_key_key" ON "todo"("goal", "key") WHERE (key IS NOT NULL);

-- CreateIndex
CREATE INDEX "turn_goal_began_at_seq_idx" ON "turn"("goal", "began_at", "seq");

-- CreateIndex
CREATE INDEX "turn_goal_agent_began_at_seq_idx" ON "turn"("goal", "agent", "began_at", "seq");

-- CreateIndex
CREATE INDEX "turn_todo_seq_idx" ON "turn"("todo", "seq");

-- CreateIndex
CREATE INDEX "gate_goal_seq_idx" ON "gate"("goal", "seq");

-- CreateIndex
CREATE INDEX "gate_goal_status_seq_idx" ON "gate"("goal", "status", "seq");

-- CreateIndex
CREATE INDEX "gate_goal_fingerprint_seq_idx" ON "gate"("goal", "fingerprint", "seq");

-- CreateIndex
CREATE INDEX "gate_todo_seq_idx" ON "gate"("todo", "seq");

-- CreateIndex
CREATE INDEX "gate_goal_wide" ON "gate"("goal", "closed_at") WHERE ((blocks <> 'todo'::text) AND (closed_at IS NOT NULL));

-- CreateIndex
CREATE INDEX "ref_moved_since_packet" ON "ref"("goal", "epoch") WHERE (posted_epoch IS NOT NULL);

-- CreateIndex
CREATE INDEX "evidence_todo_seq_idx" ON "evidence"("todo", "seq");

-- CreateIndex
CREATE INDEX "evidence_todo_fingerprint_idx" ON "evidence"("todo", "fingerprint");

-- CreateIndex
CREATE INDEX "evidence_at_epoch" ON "evidence"("goal", "epoch", "seq") WHERE (ref IS NOT NULL);

-- CreateIndex
CREATE INDEX "note_goal_todo_seq_idx" ON "note"("goal", "todo", "seq");

-- CreateIndex
CREATE INDEX "projection_goal_kind_subject_idx" ON "projection"("goal", "kind", "subject");

-- CreateIndex
CREATE INDEX "projection_following" ON "projection"("goal") WHERE (cardinality(topics) > 0);

-- CreateIndex
CREATE INDEX "projection_due" ON "projection"("due_at") WHERE (due_at IS NOT NULL);

-- CreateIndex
CREATE INDEX "reply_at_idx" ON "reply"("at");

-- AddForeignKey
ALTER TABLE "member" ADD CONSTRAINT "member_goal_fkey" FOREIGN KEY ("goal") REFERENCES "goal"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "todo" ADD CONSTRAINT "todo_goal_fkey" FOREIGN KEY ("goal") REFERENCES "goal"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "gate" ADD CONSTRAINT "gate_goal_fkey" FOREIGN KEY ("goal") REFERENCES "goal"("id") ON DELETE RESTRICT ON UPDATE CASCADE;
