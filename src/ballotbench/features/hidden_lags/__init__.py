"""Finding out whether a user's column is made from election results that they did not declare.

`histories.py` lines the results up by lag, `exact_fit.py` tests whether a column is a linear
function of them, and `finder.py` decides what each fit shows.
"""
