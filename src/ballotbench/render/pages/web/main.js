// The report, and the page of one forecast.
import { showAccount } from "./account.js";
import { showBoard } from "./board.js";
import { choices } from "./choices.js";
import { $ } from "./dom.js";
import { showEntry } from "./entry.js";
import { followAddress } from "./follow.js";
import { showHeader } from "./header.js";
import { showPair } from "./pair.js";
import { isSortedBy } from "./table.js";
import { areKnownCalls, showWhatIf } from "./what-if.js";

/** Draw the page, and return for each key of the address whether the page has what it asks for. */
function showPage(asked) {
  const chosen = choices(asked);
  showBoard(chosen);
  showPair(chosen);
  showEntry(chosen);
  showWhatIf(chosen);
  return {
    board: asked.board === chosen.board?.title,
    unfold: asked.unfold === "yes" && Boolean(chosen.board),
    entry: asked.entry === chosen.entry.name,
    versus: Boolean(chosen.versus),
    election: asked.election === chosen.year,
    sort: isSortedBy($("#standings"), asked.sort),
    order: isSortedBy($("#race-table"), asked.order),
    gaps: isSortedBy($("#gaps"), asked.gaps),
    given: areKnownCalls(asked.given),
  };
}

function usualPlace({ given, entry, election, versus }) {
  if (given) return "what-if";
  return entry || election || versus ? "detail" : null;
}

showHeader();
showAccount();
followAddress(showPage, usualPlace);
