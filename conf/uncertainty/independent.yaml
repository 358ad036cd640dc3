# A normal for each state, drawn independently.
kind: independent
memory: 1.5
voters: eligible
