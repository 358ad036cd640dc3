"""The three-stage elastic net: elasticity, each state's lean, and the national margin.

The stages work in margins: the Democrat's share less the Republican's, or 2 x (share - 50).

Each penalised stage fits the error of a starting figure, so that a penalty draws the forecast
towards that figure. A rival figure enters as its gap from the start, so that its coefficient is
the weight that it takes over from the start.
"""
