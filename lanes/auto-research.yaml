id: auto-research
version: 1
summary: Propose, run and evaluate candidates, until the target is met, the budget is spent or progress stops.
rule: Nobody evaluates their own run, and a candidate is promoted only if its held-out metric beats the incumbent's by the margin.

inputs:
  question:
    description: What to improve, and what may be changed.
    default: what the objective describes
  metric:
    description: The name of the held-out metric.
    default: score
  direction:
    description: Which way is better, higher or lower.
    default: higher
  margin:
    description: The least gain that promotes a candidate.
    type: number
    default: 0
  target:
    description: Stop once a promoted candidate reaches this.
    type: number
    optional: true
  budget:
    description: The most candidates to try.
    type: number
    default: 10
  patience:
    description: Stop after this many candidates in a row are not promoted.
    type: number
    default: 3
  proposer:
    description: A capability that proposing needs. Without one, any agent may.
    optional: true
  executor:
    description: A capability that running a candidate needs.
    optional: true
  evaluator:
    description: A capability that evaluating needs.
    optional: true

stages:
  baseline:
    title: Measure the starting point
    instructions: |
      The question is: {{question}}. Fix the held-out data and the command that scores it; nobody may change them from
      now on, and only evaluators may read them. Score what exists today.
      Report "held-out" evidence with that command, the ref candidate:{{run}} and a revision that identifies what you scored.
    capabilities: ["{{evaluator}}"]
    requires: [held-out]
    metrics: ["{{metric}}"]
    subject: sets

  propose:
    title: Propose a candidate
    instructions: |
      The question is: {{question}}. lane.incumbent is the best so far, and lane.get lists what has been tried.
      Make one change to the incumbent that you have reason to think will make {{metric}} {{direction}}, and that has not
      been tried. Do not read the held-out data or touch its scoring.
      Report "proposal" evidence with the change, your reason and where it is, the ref candidate:{{run}} and a revision
      that identifies exactly this candidate, such as its commit. One that has been tried is refused as stale.
    capabilities: ["{{proposer}}"]
    requires: [proposal]
    subject: sets
    rounds: "{{budget}}"
    next:
      exhausted: report

  execute:
    title: Run the candidate
    instructions: |
      Build and run the candidate in lane.subject as it was proposed, on the development data only.
      Report "experiment" evidence with the command, its development metrics, and where its output is for the evaluator.
    capabilities: ["{{executor}}"]
    requires: [experiment]
    subject: keeps
    next:
      failed: propose
      stale: propose

  evaluate:
    title: Evaluate the candidate on held-out data
    instructions: |
      Check that the candidate left the held-out data and its scoring alone. Score it once, with the baseline's command:
      never take the executor's figures. Report "held-out" evidence with what you measured.
      Finishing done promotes it, and is refused unless {{metric}} is {{direction}} than the incumbent's by {{margin}}.
    capabilities: ["{{evaluator}}"]
    requires: [held-out]
    not_by: [execute]
    beats:
      stages: [baseline, evaluate]
      metric: "{{metric}}"
      direction: "{{direction}}"
      margin: "{{margin}}"
      target: "{{target}}"
      patience: "{{patience}}"
    subject: keeps
    next:
      done: propose
      failed: propose
      stale: propose
      target: report
      plateau: report

  report:
    title: Report what the research found
    instructions: |
      The search is over; the newest step in lane.earlier says why. Report "report" evidence that names lane.incumbent,
      its held-out {{metric}} beside the baseline's, and the candidates that failed, so that nobody tries them again.
    requires: [report]
    read_only: true
