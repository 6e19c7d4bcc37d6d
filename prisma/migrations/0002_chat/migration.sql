-- CreateTable
CREATE TABLE "chat_receipt" (
    "id" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "chat_receipt_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "chat_pace" (
    "platform" TEXT NOT NULL,
    "key" TEXT NOT NULL,
    "free_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "chat_pace_pkey" PRIMARY KEY ("platform","key")
);

-- CreateTable
CREATE TABLE "chat_fault" (
    "platform" TEXT NOT NULL,
    "channel" TEXT NOT NULL,
    "error" TEXT NOT NULL,
    "probe_at" TIMESTAMPTZ(3),
    "probes" INTEGER NOT NULL,

    CONSTRAINT "chat_fault_pkey" PRIMARY KEY ("platform","channel")
);

-- CreateTable
CREATE TABLE "chat_link_code" (
    "person" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "expires_at" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "chat_link_code_pkey" PRIMARY KEY ("person")
);

-- CreateIndex
CREATE INDEX "chat_receipt_at_idx" ON "chat_receipt"("at");

-- CreateIndex
CREATE UNIQUE INDEX "chat_link_code_hash_key" ON "chat_link_code"("hash");
