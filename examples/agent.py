"""One turn, with a question on the way, in the standard library alone.

Set LOOPGATE_URL, LOOPGATE_TOKEN and LOOPGATE_GOAL, then: python3 agent.py
"""
import json
import os
import sys
import urllib.error
import urllib.request


def call(operation, **fields):
    request = urllib.request.Request(
        f"{os.environ['LOOPGATE_URL']}/v1/{operation}",
        data=json.dumps({"goal": os.environ["LOOPGATE_GOAL"], **fields}).encode(),
        headers={"Authorization": f"Bearer {os.environ['LOOPGATE_TOKEN']}", "Content-Type": "application/json"},
    )
    try:
        with urllib.request.urlopen(request, timeout=90) as reply:
            return json.load(reply)
    except urllib.error.HTTPError as failure:
        sys.exit("{code}: {message}".format(**json.load(failure)["error"]))


begun = call("turn.begin", wait_seconds=60)
if not begun["should_run"]:
    print(begun["reason"])
    sys.exit()

gate = call("gate.ask", question=f'May I start on "{begun["todo"]["title"]}"?')["gate"]
gate = call("gate.get", gate=gate["id"], wait_seconds=60)["gate"]

if gate["answer"] and gate["answer"]["effect"] == "approve":
    # Your agent's work goes here. Call lease.renew if it may take over 45 minutes.
    report = {"outcome": "done", "evidence": [{"summary": "The Python example ran."}]}
else:
    report = {"outcome": "continue", "handoff": {"summary": "Not approved yet. A later brief has the answer."}}
print(call("turn.finish", turn=begun["turn"]["id"], **report)["todo"]["status"])
