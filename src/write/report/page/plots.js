
// The plots, which dygraphs draws. It takes its labels as markup, so it is given none from the data.

const colours = {line: "#2a7fc4", suspect: "#d99a00", fail: "#d9480f", wash: "#d9480f22", grid: "#8888", limit: "#d9480f"};
const livePlots = new Set();

function pointsOf(curve) {
  if (!curve.points) {
    let x = 0;
    curve.points = curve.x.map((step, index) => ({x: (x += step), y: curve.y[index], flag: ""}));
    for (const flag of ["suspect", "fail"]) for (const index of curve[flag]) curve.points[index].flag = flag;
  }
  return curve.points;
}

const readsCurve = (field, series, curve) => field.record === series.record && field.name === curve.name;

function limitsOf(alarms, series, curve) {
  const fields = alarms.flatMap(alarm => alarm.fields).filter(field => readsCurve(field, series, curve));
  const ofThisKey = series.limits.filter(limit => limit.field === curve.name && alarms.includes(alarmOf(limit)));
  return [...new Set([...fields.flatMap(field => field.limits), ...ofThisKey.map(limit => limit.value)])].sort((a, b) => a - b);
}

// A limit that is far from all the values would flatten them, so it is drawn only if it is what the plot is about.
function limitToShow(limits, points, blamed) {
  const values = points.map(point => point.y), low = least(values), high = greatest(values);
  const around = points.find(point => blamed.includes(point.x))?.y ?? null;
  const distance = limit => (around === null ? Math.max(low - limit, limit - high, 0) : Math.abs(limit - around));
  const nearest = [...limits].sort((a, b) => distance(a) - distance(b))[0] ?? null;
  return nearest !== null && (around !== null || distance(nearest) <= high - low) ? nearest : null;
}

function drawBackground(canvas, area, graph, {episodes, limits}) {
  canvas.fillStyle = colours.wash;
  for (const {start, end} of episodes) {
    const left = graph.toDomXCoord(start ?? period.from), right = graph.toDomXCoord(end ?? period.from);
    canvas.fillRect(Math.max(left - 1, -10), area.y, Math.min(right + 1, area.x + area.w + 10) - Math.max(left - 1, -10), area.h);
  }

  canvas.strokeStyle = canvas.fillStyle = colours.limit;
  canvas.font = "11px system-ui, sans-serif";
  canvas.textAlign = "right";
  canvas.setLineDash([6, 4]);
  for (const limit of limits) {
    const y = graph.toDomYCoord(limit);
    canvas.beginPath();
    canvas.moveTo(area.x, y);
    canvas.lineTo(area.x + area.w, y);
    canvas.stroke();
    const isBelow = y < area.y + 14 || (limits.length > 1 && limit === limits[0] && y < area.y + area.h - 10);
    canvas.fillText(`limit ${decimal(limit)}`, area.x + area.w - 4, y + (isBelow ? 12 : -4));
  }
  canvas.setLineDash([]);
}

// Several plots that zoom together.
class PlotGroup {
  // Each plot is {series, curve, title, episodes, limits, blamed}.
  constructor(container, plots, window = null) {
    this.graphs = [];
    this.rangeText = make("span", {class: "quiet range"});
    const xs = plots.flatMap(({curve}) => [pointsOf(curve)[0]?.x, pointsOf(curve).at(-1)?.x]);
    const ends = plots.flatMap(({episodes}) => episodes.map(episode => episode.end));
    this.whole = this.padded(least([...xs, window?.[0]]), greatest([...xs, ...ends]), 0.01);
    this.window = window ? this.padded(...window, 0.05) : this.whole;

    const button = (text, label, onclick) => make("button", {onclick, "aria-label": label}, text);
    container.append(make("div", {class: "bar zoom"}, this.rangeText, make("span", {class: "buttons"},
      button("←", "Move back", () => this.move(-0.5, 1)), button("→", "Move on", () => this.move(0.5, 1)),
      button("+", "Zoom in", () => this.move(0, 0.5)), button("−", "Zoom out", () => this.move(0, 2)),
      button("Whole period", "Whole period", () => this.show(this.whole)),
      plots.some(({curve}) => curve.suspect.length + curve.fail.length) ? this.fitButton() : "")));
    for (const plot of plots) this.add(container, plot);

    const isThinned = plots.some(({curve}) => curve.thinned);
    container.append(make("p", {class: "quiet"}, "Alarms are shaded. ", make("b", {class: "fail"}, "●"), " failed a test, and ",
      make("b", {class: "suspect"}, "●"), " is suspect. ", make("span", {class: "hint"}, "Drag across a plot to zoom in. "),
      isThinned ? "Not every value is drawn, but every peak is." : ""));
    this.show(this.window);
    livePlots.add(this);
  }

  // One wild value flattens all the others, so the axis can be fitted to those that passed.
  fitButton() {
    const button = make("button", {"aria-pressed": false}, "Fit good values");
    button.onclick = () => {
      this.fitsGoodValues = !this.fitsGoodValues;
      button.setAttribute("aria-pressed", this.fitsGoodValues);
      this.show(this.window);
    };
    return button;
  }

  valueRangeOf(graph) {
    const [from, to] = this.window;
    const good = this.fitsGoodValues ? graph.points.filter(({x, y, flag}) => y !== null && !flag && x >= from && x <= to) : [];
    const low = least(good, point => point.y), high = greatest(good, point => point.y);
    return low < high ? [low, high] : null;
  }

  padded(from, to, share) {
    const margin = to > from ? (to - from) * share : data.timed ? 1000 : 1;
    return [from - margin, to + margin];
  }

  add(container, plot) {
    const {curve, title, limits, blamed} = plot, points = pointsOf(curve);
    const limit = limitToShow(limits, points, blamed);
    const reading = make("span", {class: "quiet reading"}), frame = make("div", {class: curve.name === null ? "plot short" : "plot"});
    const limitsText = limits.length ? ` ${limits.length > 1 ? "limits" : "limit"} ${limits.map(decimal).join(" and ")}` : "";
    container.append(make("figure", {}, make("figcaption", {class: "bar"},
      make("span", {}, make("b", {}, title), make("span", {class: "quiet"}, limitsText)), reading), frame));
    if (!points.some(point => point.y !== null)) return frame.replaceWith(make("p", {class: "quiet"}, "It has no values."));

    const rows = points.map(({x, y, flag}) => [
      data.timed ? new Date(x) : x, y ?? NaN, flag === "suspect" ? y : null, flag === "fail" ? y : null, blamed.includes(x) ? y : null, limit]);
    const widest = greatest([least(curve.y), greatest(curve.y), limit ?? 0], value => decimal(value).length);
    const dots = (color, pointSize) => ({color, pointSize, strokeWidth: 0, drawPoints: true, highlightCircleSize: 0});
    const {mousedown, willDestroyContextMyself} = Dygraph.defaultInteractionModel;
    frame.graph = new Dygraph(frame, rows, {
      labels: ["x", "value", "suspect", "fail", "blamed", "limit"],
      series: {value: {color: colours.line, strokeWidth: 1.25, pointSize: 1.5, drawPoints: curve.name === null || points.length < 200},
               suspect: dots(colours.suspect, 2.5), fail: dots(colours.fail, 3), blamed: dots(colours.fail, 5),
               limit: {strokeWidth: 0, pointSize: 0, highlightCircleSize: 0}},
      axes: {x: {pixelsPerLabel: 80, drawGrid: false, ...(data.timed ? {} : {axisLabelFormatter: x => (Number.isInteger(x) ? number(x) : "")})},
             y: {axisLabelWidth: 7 * Math.max(widest, 6) + 4, axisLabelFormatter: decimal, pixelsPerLabel: 26,
                 drawAxis: curve.name !== null, drawGrid: curve.name !== null}},
      labelsUTC: true, legend: "never", yRangePad: 10, gridLineColor: colours.grid, axisLineColor: colours.grid, axisLabelFontSize: 11,
      dateWindow: this.window,

      // A finger must still scroll the page, so touch is left to the buttons.
      interactionModel: {mousedown, willDestroyContextMyself, dblclick: () => this.show(this.whole)},
      underlayCallback: (canvas, area, graph) => drawBackground(canvas, area, graph, plot),
      zoomCallback: (from, to) => this.show([from, to], frame.graph),
      highlightCallback: (event, x, marks, row) => {
        const {y, flag} = points[row];
        reading.textContent = [place(x), curve.name === null ? "" : y ?? "missing", flag].filter(part => part !== "").join(" · ");
      },
      unhighlightCallback: () => (reading.textContent = ""),
    });
    this.graphs.push(Object.assign(frame.graph, {points}));
  }

  move(shift, factor) {
    const [from, to] = this.window, [first, last] = this.whole;
    const width = Math.min(Math.max((to - from) * factor, 2), last - first);
    const start = Math.min(Math.max((from + to - width) / 2 + shift * width, first), last - width);
    this.show([start, start + width]);
  }

  // The graph that the user has just zoomed keeps its range of values.
  show(window, zoomed = null) {
    this.window = window;
    for (const graph of this.graphs) if (graph !== zoomed) graph.updateOptions({dateWindow: window, valueRange: this.valueRangeOf(graph)});
    this.rangeText.textContent = `${place(Math.max(window[0], period.from))} to ${place(Math.min(window[1], period.to))}`;
  }

  resize() {
    for (const graph of this.graphs) graph.resize();
  }

  destroy() {
    for (const graph of this.graphs) graph.destroy();
    livePlots.delete(this);
  }
}

const curveTitle = (series, curve, namesSeries) => (curve.name ?? "When records came") + (namesSeries && series.key ? ` of ${series.key}` : "");
