// From a Vega-Lite chart and its tables to a running Vega view.
import { data } from "./data.js";
import { element } from "./dom.js";

// Compiling takes longer than drawing, and the same chart is drawn for every entry and election.
const compiled = new Map();

function fitted(text, width, dark) {
  const darken = (colour) => data.dark[colour] ?? colour;
  const spec = JSON.parse(dark ? text.replace(/#[0-9a-f]{6}/g, darken) : text);
  if (spec.usermeta?.map) spec.height *= width / spec.width;
  // Vega-Lite warns, wrongly, of fitting the width of a chart with rows. Vega is told instead.
  return { ...spec, width, autosize: "pad" };
}

export async function runChart(holder, chart, tables, { width, dark = false, tooltip = false }) {
  const text = JSON.stringify(chart);
  const key = `${width} ${dark} ${text}`;
  // Vega writes in the records that it is given, so it gets copies.
  const filled = (source) =>
    source.name in tables ? { ...source, values: structuredClone(tables[source.name]) } : source;
  const patch = (spec) => {
    compiled.set(key, spec);
    return { ...spec, autosize: chart.autosize, data: spec.data.map(filled) };
  };
  const mode = compiled.has(key) ? "vega" : "vega-lite";
  const options = { mode, patch, tooltip, renderer: "svg", actions: false, defaultStyle: false };
  return (await vegaEmbed(holder, compiled.get(key) ?? fitted(text, width, dark), options)).view;
}

/** The chart under its caption and its source, on white, as `report --charts` saves it. */
export async function chartImage(caption, tables, source, format) {
  const words = { headline: caption.title, note: caption.note, source };
  const params = Object.entries(words).map(([name, value]) => ({ name, value }));
  const framed = { ...caption.chart, ...data.frame, params };
  const view = await runChart(element("div", {}), framed, tables, { width: framed.width });
  if (format === "svg") return new Blob([await view.toSVG()], { type: "image/svg+xml" });
  const canvas = await view.toCanvas(2);
  return new Promise((resolve) => canvas.toBlob(resolve));
}
