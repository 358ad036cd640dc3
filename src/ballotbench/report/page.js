// Filters, sorts and draws. Every figure was computed in Python, and all text is set as text.
const $ = (selector) => document.querySelector(selector);
const data = JSON.parse($("#data").textContent);
const boards = data.boards ?? [];
let order = { column: 0, sign: 1 };

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function offer(select, labels, values = labels.map((_, index) => index)) {
  select.replaceChildren(...labels.map((label, index) => new Option(label, values[index])));
  select.parentElement.hidden = labels.length < 2;
}

function records(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, row) => Object.fromEntries(names.map((name) => [name, columns[name][row]])));
}

// Drawing is queued, so that a quick second choice cannot be overtaken by the first.
let queue = Promise.resolve();
let waiting = 0;
function draw(part, ...views) {
  waiting += 1;
  $("main").ariaBusy = true;
  queue = queue.then(() => drawPart($(part), views)).catch(console.error).then(() => {
    $("main").ariaBusy = --waiting > 0;
  });
}

async function drawPart(part, views) {
  const figures = [...part.querySelectorAll("figure")];
  const viewOf = (figure) => views.find((view) => figure.dataset.chart in view.captions);
  for (const figure of figures) figure.hidden = !viewOf(figure);
  for (const section of new Set(figures.map((figure) => figure.closest("section")))) {
    section.hidden = !section.querySelector("figure:not([hidden]), td");
  }
  for (const figure of figures.filter(viewOf)) await drawFigure(figure, viewOf(figure));
}

async function drawFigure(figure, view) {
  const caption = view.captions[figure.dataset.chart];
  figure.embedded?.finalize();
  if (!caption.drawn) {
    figure.replaceChildren(element("p", { className: "note absent" }, caption.title));
    return;
  }
  const chart = structuredClone(data.charts[figure.dataset.chart]);
  const width = figure.clientWidth;
  if (chart.usermeta?.keepShape) chart.height *= width / chart.width;
  const tables = Object.entries(view.tables).map(([name, table]) => [name, records(table)]);
  const datasets = { ...chart.datasets, ...Object.fromEntries(tables) };
  const plot = element("div", { className: "plot" });
  const options = { actions: false, renderer: "svg" };
  figure.embedded = await vegaEmbed(plot, { ...chart, width, datasets }, options);
  const words = [element("h3", {}, caption.title), element("p", { className: "note" }, caption.note)];
  figure.replaceChildren(element("figcaption", {}, ...words), plot);
}

function showTable() {
  const board = boards[$("#board").value];
  const headers = data.columns.map(([title, hint], column) => {
    const onclick = () => {
      order = { column, sign: order.column === column ? -order.sign : 1 };
      showTable();
      $("thead").querySelectorAll("button")[column].focus();
    };
    const ariaSort = column !== order.column ? null : order.sign > 0 ? "ascending" : "descending";
    return element("th", { scope: "col", title: hint, ariaSort }, element("button", { onclick }, title));
  });
  // Unranked rows were scored on other targets, so they never sort in among the ranked.
  const key = (row) => row.keys[order.column];
  const rows = ($("#unfold").checked && board.unfolded ? board.unfolded : board.rows).toSorted(
    (a, b) =>
      (a.kind === "unranked") - (b.kind === "unranked") ||
      (key(a) === null) - (key(b) === null) ||
      order.sign * ((key(a) > key(b)) - (key(a) < key(b))),
  );
  $(".scroll").classList.toggle("long", rows.length > 40);
  $("thead").replaceChildren(element("tr", {}, ...headers));
  $("tbody").replaceChildren(...rows.map(tableRow));
}

function tableRow(row) {
  const cells = row.cells.map((text) => element("td", {}, text));
  if (row.entry !== null) {
    const onclick = () => {
      $("#entry").value = row.entry;
      showEntry();
      $("#detail").scrollIntoView();
    };
    cells[1].replaceChildren(element("button", { onclick }, row.cells[1]));
  }
  cells[1].append(element("small", {}, row.remark));
  const line = row.line && order.column === 0 && order.sign > 0 ? " line" : "";
  return element("tr", { className: row.kind + line }, ...cells);
}

function showBoard() {
  const board = boards[$("#board").value];
  // The first board's verdict is already the page's opening line.
  $("#scope").textContent = `${board.scope} ${board === boards[0] ? "" : board.verdict}`;
  $("#caveat").textContent = board.caveat;
  $("#notes").replaceChildren(...board.notes.map((note) => element("li", {}, note)));
  $("#folding").hidden = !board.unfolded;
  showTable();
  draw("#leaderboard", board.view);
}

function showEntry(wanted = $("#election").value) {
  const years = Object.keys(data.entries[$("#entry").value].elections).reverse();
  offer($("#election"), years, years);
  if (years.includes(wanted)) $("#election").value = wanted;
  showElection();
}

function showElection() {
  const entry = data.entries[$("#entry").value];
  const year = $("#election").value;
  const view = entry.elections[year];
  $("#chosen").textContent = boards.length ? `${entry.name} in ${year}` : `The ${year} election`;
  $("#about").textContent = entry.about;
  $("#figures").replaceChildren(
    ...view.figures.map(([value, label]) => element("div", {}, element("dt", {}, label), element("dd", {}, value))),
  );
  draw("#detail", view, entry.overall);
}

function showAll() {
  if (boards.length) showBoard();
  draw("#overview", data.overview ?? { captions: {} });
  showElection();
}

$("#lede").textContent = data.lede;
for (const note of data.notes ?? []) {
  $("#notices").appendChild(document.createElement("p")).textContent = note;
}
$("#carried").textContent = data.carried ?? "";
offer($("#board"), boards.map((board) => board.title));
offer($("#entry"), data.entries.map((entry) => entry.name));
$("#board").onchange = showBoard;
$("#unfold").onchange = showTable;
$("#entry").onchange = () => showEntry();
$("#election").onchange = showElection;
if (boards.length) showBoard();
draw("#overview", data.overview ?? { captions: {} });
showEntry(String(data.election));
$(".pinned").hidden = !$(".pinned label:not([hidden])");

// A phone fires `resize` as its address bar slides away; only a new width needs new charts.
let drawnWidth = $("main").clientWidth;
let timer;
addEventListener("resize", () => {
  clearTimeout(timer);
  timer = setTimeout(() => {
    if (drawnWidth !== (drawnWidth = $("main").clientWidth)) showAll();
  }, 150);
});
