"""The parts of a forecast in a reader's words."""

from ballotbench.core.states import NATION
from ballotbench.models.base.parts import START
from ballotbench.offices.races import Races

AVERAGE = "average"
"""The row that sums up an election which has no forecast of the nation: its average race."""

BOUNDS = "held_within_bounds"
STATE = "agreement_with_state"
POOLING = "widened_or_pooled"
NOISE = "simulation_noise"
SUPPOSED = "supposed"
ADJUSTMENTS = (BOUNDS, STATE, POOLING, NOISE, SUPPOSED)
"""The parts that no input explains. They come last."""

_LABELS = {
    START: "Starting point",
    BOUNDS: "Held within 0 and 100",
    STATE: "Made to agree with its state",
    POOLING: "Widened or pooled by the harness",
    NOISE: "The model's random noise",
    SUPPOSED: "What was supposed",
    "past_lean": "Past lean",
    "fundamentals": "Fundamentals",
    "own_polls": "The race's own polls",
    "similar_states_polls": "Similar {race}s' polls",
    "all_states_polls": "All the races' polls together",
    "national_polls": "National polls",
    "passed_over": "Whether pollsters passed it over",
    "tightening": "A national lead shrinks",
    "economy": "The economy",
    "fixed_effect": "The state's fixed effect",
    "poll": "The race's polling average",
    "polled": "Whether it was polled",
    "poll_age": "Age of its latest poll",
    "poll_lean": "Its polls against the nation's",
    "national_poll": "National polling average",
    "generic_ballot": "Generic ballot",
    "uniform_swing": "National polls plus past lean",
    "price": "Market price",
    "priced": "Whether it has a market",
    "rating": "Experts' rating",
    "lean": "Partisan lean",
    "lean_1": "Lean at the last election",
    "lean_2": "Lean at the one before",
    "last_share": "Its last result",
    "last_national": "The last national result",
    "last_poll_miss": "Its polls' miss last time",
    "elasticity": "How it swings with the nation",
    "home": "Nominees' home states",
    "home_change": "Change in nominees' home states",
    "residence": "Where the nominees live",
    "incumbency": "Incumbency",
    "incumbent_margin": "The incumbent's last margin",
    "incumbent_record": "The incumbent's record",
    "incumbent_party": "The president's party",
    "president_running": "The president is running",
    "first_term": "The party's first term",
    "approval": "Presidential approval",
    "june_approval": "Approval in June",
    "gdp": "Economic growth",
    "quarter_gdp": "Second-quarter growth",
}

METHODS = {
    "exact": "The parts are the model's exact terms.",
    "shapley": "The parts are Shapley values. They start from the forecast for an average race.",
    "mixed": "The parts are the members' exact terms or Shapley values, weighted.",
}


def label(name: str, races: Races) -> str:
    """Return a part's name in words. A user's feature keeps its own name."""
    return _LABELS[name].format(race=races.office.words.race) if name in _LABELS else name


def place_name(races: Races, unit: str) -> str:
    """Return a unit in words, as it stands within a sentence."""
    if unit == AVERAGE:
        return f"the average {races.office.words.race}"
    return "the nation" if unit == NATION else races.name(unit)


def scale_of(measure: str) -> int:
    """Return what turns a measure into points: a chance is a fraction, but is shown in per cent."""
    return 100 if measure == "win_prob" else 1
