"""The line in which a live forecast says what it did with partisan polls."""

import numpy as np

from ballotbench.backtesting.inputs import Inputs
from ballotbench.core.text import counted
from ballotbench.features.aggregator.partisan import PartisanEffect, partisan_effect
from ballotbench.features.aggregator.questions import read_questions
from ballotbench.features.polling import POLLS, since_nomination


def partisan_polls(inputs: Inputs, election: int) -> list[str]:
    """Return a note on how many polls were shifted or given less weight, and by how much.

    There is none unless the model reads polls, and some individual poll is marked as partisan.
    """
    if POLLS not in {block.needs for block in inputs.blocks}:
        return []
    campaign = next(each for each in inputs.panel.campaigns if each.election == election)
    questions, _ = read_questions(since_nomination(campaign, "polls"))
    marked = questions.select(questions.is_partisan)
    if len(marked) == 0:
        return []
    # A poll with several questions is counted once.
    count = len(np.unique(marked.poll))
    shifted = len(np.unique(marked.poll[marked.sponsor != 0]))
    subject = counted(count, "partisan or internal poll")

    if not campaign.averaging.partisan:
        return [f"{subject}: not adjusted, since polls.partisan is false."]
    effect = partisan_effect(campaign.day.year)
    if effect == PartisanEffect():
        return [f"{subject}: not adjusted, since no earlier cycle shows by how much."]
    weight = f"given {effect.weight:.0%} of the usual weight"
    shift = f"shifted up to {effect.shift:.1f} points against the sponsor"
    if shifted == count:
        return [f"{subject}: {weight}, and {shift}."]
    return [f"{subject}: {weight}, and the {shifted:,} marked D or R {shift}."]
