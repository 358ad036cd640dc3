"""The words by which files name the two parties."""

PARTY_WORDS = {
    **dict.fromkeys(("d", "dem", "dems", "democrat", "democrats", "democratic", "dfl"), "D"),
    **dict.fromkeys(("r", "rep", "reps", "gop", "republican", "republicans"), "R"),
    # Narrow columns are often headed by the start of the name, as in "Democr." and "Republ.".
    **dict.fromkeys(("democ", "democr"), "D"),
    **dict.fromkeys(("repub", "republ"), "R"),
}
