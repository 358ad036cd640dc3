"""Features signed for the Democrats.

Approval and the economy help or hurt whichever party holds the White House, while the target is
always the Democratic share. A regression on `gdp` therefore learns one slope for two opposite
effects. `signed_gdp` is `gdp` times `incumbent_party`, which has one effect.
"""

from collections.abc import Collection, Mapping

from ballotbench.core.text import listed
from ballotbench.data.tables import ECONOMY_SERIES
from ballotbench.features.campaign import Campaign, Feature
from ballotbench.features.national_level import white_house_sign

UNSIGNED = (
    "approval", "june_approval", *ECONOMY_SERIES, "quarter_gdp",
    "president_running", "first_term", "midterm",
)  # fmt: skip
"""The features that describe the president's party, whichever that is."""
SIGNED_NAMES = {name: f"signed_{name}" for name in UNSIGNED}


def signed_features(features: Mapping[str, Feature]) -> list[Feature]:
    """Return the signed form of each `UNSIGNED` feature, given the built-in features by name."""
    return [_signed(features[name]) for name in UNSIGNED]


def _signed(unsigned: Feature) -> Feature:
    """Return the feature as it is under a Democratic president, and negated under a Republican."""

    def compute(campaign: Campaign) -> float:
        return white_house_sign(campaign) * float(unsigned.compute(campaign))

    return Feature(SIGNED_NAMES[unsigned.name], compute, needs=unsigned.needs)


def sign_warning(names: Collection[str]) -> str:
    """Warn if a model with these features cannot tell whom approval or the economy favours.

    The text is empty if it can, or reads no such feature. One that is listed beside its signed
    form is taken to be meant.
    """
    if "incumbent_party" in names:
        return ""
    unsigned = [name for name in names if name in UNSIGNED and SIGNED_NAMES[name] not in names]
    if not unsigned:
        return ""
    return (
        f"Warning: the model reads {listed(unsigned)} without incumbent_party, so it cannot tell "
        f"which party gains. The target is the Democrats' share: use "
        f"{listed([SIGNED_NAMES[name] for name in unsigned])}."
    )
