id: ml-experiment
version: 1
summary: Test one hypothesis against a baseline, at an approved cost.
rule: Nothing is launched before its cost is approved, and a failed guardrail blocks a better metric.

inputs:
  hypothesis:
    description: The idea to test.
    default: the idea in the objective
  metric:
    description: The name of the metric that decides.
    default: score
  direction:
    description: Which way is better, higher or lower.
    default: higher
  margin:
    description: The least gain that counts.
    type: number
    default: 0
  guardrails:
    description: What must not get worse. Each needs passing evidence of that kind.
    type: list
    default: [guardrails]
  every:
    description: How often to look at the running job.
    default: 15m

stages:
  hypothesis:
    title: "Plan the experiment: {{hypothesis}}"
    instructions: |
      Turn this into a claim that could prove false: {{hypothesis}}. Read lane.earlier, and repeat nothing that failed.
      Write a plan with the one change, the training and evaluation data (which must not overlap), the seeds, the limit
      for each guardrail ({{guardrails}}) and when to give up. Estimate what the job will cost, in US dollars.
      Report "plan" evidence that sums it up, with the plan's file as its ref and the file's SHA-256 as its revision.
    requires: [plan]
    metrics: [cost_usd]
    subject: sets
    rounds: 3

  baseline:
    title: Measure the baseline {{metric}}
    instructions: |
      Evaluate the present model on the plan's evaluation data, just as the candidate will be. Train nothing.
      Report "baseline" evidence with the command and the model's version, and the guardrails' values as further metrics.
    requires: [baseline]
    metrics: ["{{metric}}"]
    subject: keeps
    read_only: true
    next:
      stale: hypothesis

  launch:
    title: Launch the experiment
    instructions: |
      Start the job exactly as planned, with a spending limit no higher than the approved cost_usd. If an earlier turn
      has used the grant, find its job and start no other. Report "launched" evidence with the job's id and how to see it.
    gate:
      question: Launch this experiment, at the cost_usd in its plan?
      action: launch
    requires: [launched]
    subject: keeps
    next:
      revise: hypothesis
      stale: hypothesis

  monitor:
    title: Monitor the experiment
    instructions: |
      Look at the job in lane.earlier. While it runs, report "progress" evidence with its step, loss and cost as metrics,
      and finish with continue. If it has crashed, diverged or passed its approved cost, stop it: that is a failure.
      Once it has ended well, report "finished" evidence with where its output is and what it cost.
    every: "{{every}}"
    requires: [finished]
    metrics: [cost_usd]
    next:
      failed: discard

  compare:
    title: Compare the candidate with the baseline
    instructions: |
      Evaluate the candidate once, on the baseline's data and by its command. Report "result" evidence with what you
      measured, whether or not it is better. For each guardrail ({{guardrails}}) report evidence of that kind, with its
      value, which passes only if it is within the plan's limit.
    requires: [result, "{{guardrails}}"]
    beats:
      stages: [baseline]
      metric: "{{metric}}"
      direction: "{{direction}}"
      margin: "{{margin}}"
    subject: keeps
    next:
      done: adopt
      failed: discard
      stale: hypothesis

  adopt:
    title: Decide whether to adopt the candidate
    instructions: |
      The candidate beat the baseline within its guardrails. Report "decision" evidence with both figures, how much they
      vary between seeds, the cost and the risks. Put your advice in the handoff: an owner decides. Deploy nothing.
    requires: [decision]
    review: person
    read_only: true
    next: finish

  discard:
    title: Record why the candidate was not adopted
    instructions: |
      Say, with the figures in lane.earlier, what this rules out and what it does not. The verdict is "iterate" if it
      points to a different experiment that is worth its cost, and you name it. Otherwise it is "abandon".
    verdicts: [iterate, abandon]
    next:
      iterate: hypothesis
      abandon: finish
