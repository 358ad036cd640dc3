"""The blend: lean, polls, similar states, fundamentals and markets, in three ridge regressions.

No regression here has an intercept, and every term changes sign with the parties, so swapping
them in the data mirrors the forecast.

The second and third regressions use the lean that the first one forecasts, so their terms differ
between training sets. But those terms are linear in the first regression's coefficients c:

    term(c) = (1 - sum(c)) term(0) + c_1 term(e_1) + c_2 term(e_2) + ...

where e_j has 1 for coefficient j and 0 for the others. So each term is computed only in these few
*versions*, and each training set takes its own *mix* of them. That fits all the sets at once.
"""

from ballotbench.models.blend.model import Blend

__all__ = ["Blend"]
