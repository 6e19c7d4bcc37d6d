-- The lock keeps a process of the older version from linking an account between the copy and the drop.
LOCK TABLE "person" IN ACCESS EXCLUSIVE MODE;

-- CreateTable
CREATE TABLE "account" (
    "platform" TEXT NOT NULL,
    "user" TEXT NOT NULL,
    "person" TEXT NOT NULL,

    CONSTRAINT "account_pkey" PRIMARY KEY ("platform","user")
);

-- CreateIndex
CREATE UNIQUE INDEX "account_person_platform_key" ON "account"("person", "platform");

-- AddForeignKey
ALTER TABLE "account" ADD CONSTRAINT "account_person_fkey" FOREIGN KEY ("person") REFERENCES "person"("id") ON DELETE RESTRICT ON UPDATE CASCADE;

INSERT INTO "account" ("platform", "user", "person")
SELECT 'slack', "slack_user_id", "id" FROM "person" WHERE "slack_user_id" IS NOT NULL
UNION ALL
SELECT 'lark', "lark_open_id", "id" FROM "person" WHERE "lark_open_id" IS NOT NULL;

-- AlterTable
ALTER TABLE "person" DROP COLUMN "slack_user_id", DROP COLUMN "lark_open_id";
