# Each state is won as often as past leads of its size held. Intervals are those of independent.
kind: win_rate
memory: 1.5
voters: eligible
