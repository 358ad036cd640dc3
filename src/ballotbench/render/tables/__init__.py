"""Tables are described once, as a `Table`, and then drawn for a medium.

`boards`, `comparisons`, `backtests` and `postmortems` describe the tables of each kind of result.
`terminal`, `markdown`, `latex` and `page` draw any table.
"""
