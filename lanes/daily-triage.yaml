id: daily-triage
version: 1
summary: Each day, a digest of the goal with one next action.
rule: It only reports. No grant can be asked for or used.

inputs:
  cron:
    description: When it runs.
    default: 0 9 * * *
  time_zone:
    description: Such as Europe/Paris. Without one, the goal's.
    optional: true

schedule:
  cron: "{{cron}}"
  time_zone: "{{time_zone}}"

stages:
  triage:
    title: Write the daily digest
    instructions: |
      Read packet.get and board.get. Look for gates that have waited long, todos that are blocked or spinning, evidence
      that has gone stale, and quota that is running low. Change none of it.
      Report "digest" evidence in at most ten lines: what moved since the last digest, what is stuck and on whom, and
      the one action that would help most. Then call packet.post, so that the goal's channels see it.
    requires: [digest]
    read_only: true
