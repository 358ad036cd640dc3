// Shows whatever the address asks for, now and whenever it changes.
import { showAccount } from "./account.js";
import { address } from "./address.js";
import { showBoard } from "./board.js";
import { choices } from "./choices.js";
import { $ } from "./dom.js";
import { showEntry } from "./entry.js";
import { refitFigures } from "./figure.js";
import { listed } from "./format.js";
import { showHeader } from "./header.js";
import { showPair } from "./pair.js";
import { enqueue } from "./queue.js";
import { showTheme, systemDark } from "./theme.js";
import { showWhatIf } from "./what-if.js";

function showPage() {
  const chosen = choices();
  $("#stale").textContent = chosen.stale.length
    ? `The address asks for ${listed(chosen.stale)}, which this page does not have here.`
    : "";
  showTheme(chosen.asked.theme);
  showBoard(chosen);
  showPair(chosen);
  showEntry(chosen);
  showWhatIf(chosen);
  refitFigures();
}

showHeader();
showAccount();
showPage();
// A link opens on the part that its sender last changed, once the charts have their heights.
const { at, entry, election } = address();
const opening = document.getElementById(at ?? (entry || election ? "detail" : null));
enqueue(() => $("#stale").textContent || opening?.scrollIntoView());

addEventListener("popstate", showPage);
addEventListener("resize", refitFigures);
systemDark.addEventListener("change", showPage);
