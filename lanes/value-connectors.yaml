id: value-connectors
version: 1
summary: Watch an outside source, and turn what matters in it into work.
rule: Only what is within the scope is taken in, each signal once, and each outside write needs its own approval.

inputs:
  scope:
    description: The addresses that may be read, like https://github.com/acme/app/issues.
    type: list
  looking_for:
    description: What counts as a signal.
    default: anything that bears on the objective
  every:
    description: How often to look.
    default: 1h

stages:
  read:
    title: Read {{scope}}
    instructions: |
      List what is new in {{scope}}, and read nothing outside it. You are looking for: {{looking_for}}.
      Read titles, authors, dates and counts, not whole bodies. Write, like, follow and sign in to nothing.
      Report each find as "signal" evidence, with its permanent url and one line on why it matters. Repeats are harmless.
      Finish with continue. Only when the source is gone for good, report "source-closed" evidence and finish done.
    every: "{{every}}"
    within: "{{scope}}"
    signals: triage
    requires: [source-closed]
    read_only: true
    next: finish

  triage:
    title: "Triage: {{signal}}"
    instructions: |
      Open the signal in this todo's description, and judge it against the objective. Give your reason with the verdict.
      "respond": it deserves an answer or another write outside. "tracked": it needs work inside the team, for which you
      have added a todo with the signal's url as its key and untrusted: true. "ignore": it needs nothing.
    verdicts: [respond, tracked, ignore]
    within: "{{scope}}"
    read_only: true
    next:
      respond: draft
      tracked: finish
      ignore: finish

  draft:
    title: "Draft a response: {{signal}}"
    instructions: |
      Write the one thing to be sent: a comment, a message or a change. Send nothing. If it was sent back, lane.earlier
      says why. Report "draft" evidence whose summary is the exact text, whose url is where it would go, whose ref is
      response:{{run}} and whose revision is the SHA-256 of that url and the text.
    requires: [draft]
    links: [draft]
    within: "{{scope}}"
    subject: sets
    read_only: true
    rounds: 3

  write:
    title: "Send the response: {{signal}}"
    instructions: |
      Send the approved text, unchanged, to the approved place, once. If an earlier turn has used the grant, look for
      what it sent, and do not send it again. Report "sent" evidence with the url of the result.
    gate:
      question: Send this exact response?
      action: outside write
    requires: [sent]
    links: [sent]
    within: "{{scope}}"
    subject: keeps
    next:
      revise: draft
      stale: draft
