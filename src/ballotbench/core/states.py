"""The states and DC, and where they lie."""

# The Census Bureau's regions and their divisions.
_CENSUS = {
    "Northeast": ("CT ME MA NH RI VT", "NJ NY PA"),
    "Midwest": ("IL IN MI OH WI", "IA KS MN MO NE ND SD"),
    "South": ("DE DC FL GA MD NC SC VA WV", "AL KY MS TN", "AR LA OK TX"),
    "West": ("AZ CO ID MT NV NM UT WY", "AK CA HI OR WA"),
}
DIVISION: dict[str, tuple[str, int]] = {
    state: (region, number)
    for region, divisions in _CENSUS.items()
    for number, division in enumerate(divisions)
    for state in division.split()
}
"""Each state's census region, and the number of its division within that."""
REGION = {state: region for state, (region, _) in DIVISION.items()}
STATES = tuple(sorted(DIVISION))
FIFTY = tuple(state for state in STATES if state != "DC")
"""The states without DC, which has no senators and no governor."""
NATION = "US"


def is_state(place: object) -> bool:
    """Return whether this is the postal code of a state or of DC."""
    return place in STATES
