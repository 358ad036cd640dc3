// The leaderboard, and the charts that set entries side by side.
import { go, link } from "./address.js";
import { electionFor } from "./choices.js";
import { data, openView } from "./data.js";
import { $, element, offer, onChange, paragraphs } from "./dom.js";
import { showFigure } from "./figure.js";
import { showTable } from "./table.js";

// A board with more rows than this gets the style of a long table.
const MOST_ROWS_OF_SHORT_BOARD = 40;
const NAME_COLUMN = 1;

/** Return a link to the entry's charts, in an election that this board ranks. */
function entryLink(name, entry, board) {
  const changes = () => ({
    entry: entry.name,
    election: electionFor(entry, $("#election").value, board.elections),
    versus: null,
    at: "detail",
  });
  const onclick = (event) => {
    // The reader may have chosen another election since the link was made.
    anchor.href = link(changes());
    // With a modifier key, the browser opens the link in a new tab or window by itself.
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes());
    $("#detail").scrollIntoView();
    $("#entry").focus({ preventScroll: true });
  };
  const anchor = element("a", { href: link(changes()), onclick }, name);
  return anchor;
}

/** Return a row for `showTable`, with its remark under its name, which links to any charts. */
function boardRow(row, board) {
  const name = row.cells[NAME_COLUMN];
  const label = row.entry === null ? name : entryLink(name, data.entries[row.entry], board);
  const cell = element("div", {}, label, element("small", {}, row.remark));
  // Unranked rows were scored on other targets, so they never sort in among the ranked.
  const apart = row.kind === "unranked";
  return { ...row, cells: row.cells.with(NAME_COLUMN, cell), apart };
}

/** Draw a board's table in this order. */
const showStandings = onChange((board, order) => {
  $("#standings").classList.toggle("long", board.rows.length > MOST_ROWS_OF_SHORT_BOARD);
  showTable($("#standings"), {
    columns: board.columns,
    rows: board.rows.map((row) => boardRow(row, board)),
    order,
    usual: "rank",
    onSort: (sort) => go({ sort, at: "leaderboard" }),
  });
});

/** Draw all that surrounds the table: the choice of boards, the sentences and the chart. */
const showBoardText = onChange((board) => {
  offer(
    $("#board"),
    data.boards.map(({ title }) => [title, title]),
    board.title,
  );
  for (const part of ["lede", "evidence", "scope", "verdict", "caveat", "shading", "line"]) {
    $(`#${part}`).textContent = board[part];
  }
  $("#caveats").replaceChildren(...paragraphs(board.caveats, "qualifier"));
  $("#notes").textContent = board.notes.join(" ");
  const about = { source: `${board.title}. ${board.scope}`, file: [board.title] };
  showFigure($("#leaderboard figure"), openView(board.view), about);
});

/** Draw the charts that compare all the entries, or hide their section if there are none. */
const showOverview = onChange((view) => {
  $("#overview").hidden = !Object.keys(view.captions).length;
  for (const figure of $("#overview").querySelectorAll("figure")) {
    showFigure(figure, view, { source: "", file: [] });
  }
});

/** Show the chosen board as the address `asked` for it. A page without boards shows nothing. */
export function showBoard({ board, asked }) {
  if (!board) return;
  $("#leaderboard").hidden = false;
  $("#folding").hidden = !board.unfolded;
  $("#unfold").checked = asked.unfold === "yes";
  // With every run of a sweep there are more rivals, so the verdict is another one too.
  const ranking = ($("#unfold").checked && board.unfolded) || board;
  showBoardText(ranking);
  showStandings(ranking, asked.sort);
  showOverview(openView(data.overview));
}

$("#board").onchange = ({ target }) => go({ board: target.value, sort: null, at: "leaderboard" });
$("#unfold").onchange = ({ target }) => go({ unfold: target.checked && "yes", at: "leaderboard" });
