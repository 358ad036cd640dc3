// Keeps a page in step with its address, and says so if the address has a mistake.
import { address, link } from "./address.js";
import { $ } from "./dom.js";
import { refitFigures } from "./figure.js";
import { listed } from "./format.js";
import { findPlace, returnToPlace } from "./place.js";
import { enqueue } from "./queue.js";
import { showTheme, systemDark } from "./theme.js";

/**
 * Show what the address asks for, now and whenever it changes.
 *
 * `show` draws the page for an address. It returns, for each key that the page knows, whether it
 * has what that key asks for. `usualPlace` names the place to open for an address without `at`.
 */
export function followAddress(show, usualPlace) {
  /** Draw the page, and return the keys of the address that it could not follow. */
  function draw() {
    const asked = address();
    showTheme(asked.theme);
    const isFollowed = {
      ...show(asked),
      theme: ["light", "dark"].includes(asked.theme),
      at: Boolean(findPlace(asked.at)),
    };
    refitFigures();
    return Object.keys(asked).filter((key) => asked[key] && isFollowed[key] !== true);
  }

  /** The reader came by a link, a reload or Back. */
  function arrive() {
    const [asked, remembered] = [address(), history.state];
    const mistakes = draw().map((key) => `“${key}=${asked[key]}”`);
    $("#stale").textContent = mistakes.length
      ? `The address asks for ${listed(mistakes)}, which this page does not have. Check the link.`
      : "";
    // This waits in the queue until the charts have their heights.
    enqueue(() => {
      if (remembered) returnToPlace(remembered);
      else if (mistakes.length) scrollTo(0, 0);
      else findPlace(asked.at ?? usualPlace(asked))?.scrollIntoView();
    });
  }

  /** The reader made a choice on the page. Whatever no longer applies leaves the address. */
  function choose() {
    const dropped = draw().map((key) => [key, null]);
    if (dropped.length) history.replaceState(history.state, "", link(Object.fromEntries(dropped)));
    $("#stale").textContent = "";
  }

  arrive();
  addEventListener("popstate", arrive);
  addEventListener("choice", choose);
  addEventListener("resize", refitFigures);
  systemDark.addEventListener("change", draw);
}
