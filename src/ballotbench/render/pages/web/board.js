// The leaderboard, and the charts that set entries side by side.
import { go, link } from "./address.js";
import { electionFor } from "./choices.js";
import { data, openView } from "./data.js";
import { $, element, offer, onChange, paragraphs } from "./dom.js";
import { showFigure } from "./figure.js";
import { showTable } from "./table.js";

const LONG = 40;

/** A link to the entry, in an election that this board ranks. */
function entryLink(name, entry, board) {
  const changes = () => ({
    entry: entry.name,
    election: electionFor(entry, $("#election").value, board.elections),
    versus: null,
    at: "detail",
  });
  const onclick = (event) => {
    anchor.href = link(changes());
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes());
    $("#detail").scrollIntoView();
    $("#entry").focus({ preventScroll: true });
  };
  const anchor = element("a", { href: link(changes()), onclick }, name);
  return anchor;
}

function boardRow(row, board) {
  const name = row.cells[1];
  const label = row.entry === null ? name : entryLink(name, data.entries[row.entry], board);
  const cell = element("div", {}, label, element("small", {}, row.remark));
  // Unranked rows were scored on other targets, so they never sort in among the ranked.
  return { ...row, cells: row.cells.with(1, cell), apart: row.kind === "unranked" };
}

const showStandings = onChange((board, unfold, order) => {
  const rows = (unfold && board.unfolded) || board.rows;
  $("#standings").classList.toggle("long", rows.length > LONG);
  showTable($("#standings"), {
    columns: board.columns.map(([key, title, hint]) => ({ key, title, hint })),
    rows: rows.map((row) => boardRow(row, board)),
    order,
    usual: "rank",
    onSort: (sort) => go({ sort, at: "leaderboard" }),
  });
});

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
  $("#folding").hidden = !board.unfolded;
  const about = { source: `${board.title}. ${board.scope}`, file: [board.title] };
  showFigure($("#leaderboard figure"), openView(board.view), about);
});

const showOverview = onChange((view) => {
  $("#overview").hidden = !Object.keys(view.captions).length;
  for (const figure of $("#overview").querySelectorAll("figure")) {
    showFigure(figure, view, { source: "", file: [] });
  }
});

export function showBoard({ board, asked }) {
  if (!board) return;
  $("#leaderboard").hidden = false;
  $("#unfold").checked = Boolean(asked.unfold);
  showBoardText(board);
  showStandings(board, asked.unfold, asked.sort);
  showOverview(openView(data.overview));
}

$("#board").onchange = ({ target }) => go({ board: target.value, sort: null, at: "leaderboard" });
$("#unfold").onchange = ({ target }) => go({ unfold: target.checked && "yes", at: "leaderboard" });
