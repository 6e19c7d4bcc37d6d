#!/bin/sh
# One turn, with a question on the way. Run `loopgate connect shell` here, or set LOOPGATE_TOKEN, then: sh agent.sh
set -e

loopgate turn begin --wait 1m

if loopgate gate ask --question "May I start on this todo?" --wait --timeout 30m; then
  # Your agent's work goes here.
  loopgate turn finish --outcome done --evidence "The shell example ran."
else
  loopgate turn finish --outcome continue --handoff "Not approved yet. A later brief has the answer."
fi
