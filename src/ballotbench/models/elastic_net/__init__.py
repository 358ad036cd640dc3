"""The three-stage elastic net: elasticity, each state's lean, and the national margin.

The stages work in margins: the Democrat's share less the Republican's, or 2 x (share - 50). A
state's lean is its margin less the nation's. Its elasticity is how many points it swings, from one
election to the next, for each point that the nation swings.

Each penalised stage has a first guess, usually the latest polls, and fits the error of that guess,
so that a penalty draws the forecast towards it. An alternative guess, such as last month's polls,
enters as (alternative - first guess). A coefficient w on that term gives a weighted mean:

    (1 - w) x first guess + w x alternative

A backtest fits the model on many training sets, which are all handled at once. In the shape of an
array, "sets" is the number of them.
"""
