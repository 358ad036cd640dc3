"""The words by which files name the two parties."""

PARTY_WORDS = {
    **dict.fromkeys(("d", "dem", "dems", "democrat", "democrats", "democratic", "dfl"), "D"),
    **dict.fromkeys(("r", "rep", "reps", "gop", "republican", "republicans"), "R"),
}
