id: benchmark
version: 1
summary: Run a fixed set of cases, account for every one, and publish only an approved claim.
rule: Every case is run on one pinned source, and a run is compared only with one of the same cases, model, metric and protocol.

inputs:
  cases:
    description: The names of the cases, at most 200.
    type: list
  metric:
    description: The name of each case's score.
    default: score
  model:
    description: The model under test, with its version.
    default: unspecified
  protocol:
    description: The limits and the verifier, or the name of a document that fixes them.
    default: default
  baseline:
    description: An earlier run to compare with.
    type: run
    optional: true
    same: [cases, metric, model, protocol]

stages:
  preflight:
    title: Pin the benchmark's source
    instructions: |
      Check that the working tree is clean, that the model ({{model}}) answers, that the protocol ({{protocol}}) can be
      followed, and that the system under test cannot read the verifier's answers.
      Report "preflight" evidence with the ref <owner>/<repository>#<branch> and the commit's full hash as its revision.
    requires: [preflight]
    subject: sets
    rounds: 3

  run:
    title: Run the case {{item}}
    instructions: |
      Run {{item}} once, at the commit in lane.subject, with the model {{model}} under the protocol {{protocol}}. Do not
      try again for a better score. Score it with the verifier, not from the system's own report.
      A bad score is a result, so report it as passing evidence. The verdict is "solved", or says whose fault it was:
      the system under test's, the harness's, the environment's or the case's own. Give the log lines that show it.
    for_each: "{{cases}}"
    verdicts: [solved, system-fault, harness-fault, environment-fault, case-fault]
    metrics: ["{{metric}}"]
    subject: keeps
    next:
      stale: preflight

  compare:
    title: Compare the results, and draft the claim
    instructions: |
      lane.earlier has this run's mean {{metric}} and its verdicts. lane.baselines has those of the one run that it may
      be compared with; if that is empty, compare it with nothing. Leave no case out.
      Write the claim to be published: the figures, the number of cases, the faults that were not the system's, and
      what cannot be concluded. Report "claim" evidence whose summary is its exact text, whose ref is claim:{{run}} and
      whose revision is the text's SHA-256.
    requires: [claim]
    subject: sets
    read_only: true
    rounds: 3

  publish:
    title: Publish the benchmark's claim
    instructions: |
      Publish the approved text, unchanged, where the objective says. Report "published" evidence with its url.
    gate:
      question: Publish this claim? The measured results follow it.
      action: publish
    requires: [published]
    links: [published]
    subject: keeps
    next:
      revise: compare
      stale: compare
