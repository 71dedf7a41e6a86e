"use strict";
// All that came from the data or the rules is put in as text nodes, and never as markup.
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const ROWS_AT_ONCE = 50;

function make(tag, attributes, ...children) {
  const isDrawn = ["svg", "rect", "path", "circle", "line", "text"].includes(tag);
  const element = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
const number = value => value.toLocaleString("en");
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const instant = ms => (ms === null ? "no time" : new Date(ms).toISOString().slice(0, -5).replace("T", " "));
const tick = (ms, span) => (span > 864e5 ? instant(ms).slice(0, -3) : instant(ms).slice(-8));

function duration(ms) {
  const units = [["d", 864e5], ["h", 36e5], ["min", 6e4], ["s", 1e3]];
  const first = units.findIndex(([, size]) => ms >= size);
  if (first < 0 || first === 3) return `${ms / 1e3} s`.replace(/(\d\d)\.\d+/, "$1");
  const [[large, largeSize], [small, smallSize]] = units.slice(first);
  const rest = Math.floor((ms % largeSize) / smallSize);
  return `${number(Math.floor(ms / largeSize))} ${large}${rest ? ` ${rest} ${small}` : ""}`;
}

// The summary

function showSummary() {
  const episodes = sum(data.alarms, alarm => alarm.count), open = sum(data.alarms, alarm => alarm.open);
  const checked = data.records - data.refused;
  const finding = episodes
    ? `${counted(episodes, "episode")} in ${counted(checked, "record")}${open ? `, ${number(open)} still open` : ""}`
    : `No alarms in ${counted(checked, "record")}`;
  byId("headline").textContent = document.title = data.allChecked ? finding : `${finding}, but not all was checked`;
  const period = data.from === null ? "" : ` · ${instant(data.from)} to ${instant(data.to)} UTC`;
  byId("source").textContent = `${data.files.join(", ")} against ${data.rules}${period}`;
  const totals = [["Records", data.records], ["Violations", data.violations], ["Episodes", episodes], ["Still open", open, true],
                  ["Refused", data.refused + data.refusedValues, true], ["Late", data.late, true], ["Unknown tests", data.unknown, true]];
  const drops = data.dropped + data.withdrawn;
  if (drops) totals.push(["Dropped", data.dropped, true], ["Withdrawn", data.withdrawn, true]);
  for (const [name, value, isTrouble] of totals)
    byId("totals").append(make("div", {}, make("dt", {}, name), make("dd", {class: isTrouble && value ? "bad" : ""}, number(value))));

  const trouble = (when, title, lines) => when &&
    byId("troubles").append(make("details", {}, make("summary", {}, title), ...lines.map(line => make("code", {}, line))));
  trouble(data.interrupted, "The run ended early, so the rest of the input was not checked", ["It was interrupted, or a file could not be read."]);
  trouble(drops, `${counted(drops, "record")} dropped or withdrawn (${data.droppers.join(", ")})`,
          drops > data.drops.length ? [...data.drops, `and ${number(drops - data.drops.length)} more`] : data.drops);
  trouble(data.kept, `${counted(data.kept, "record")} kept back for the next run`, ["They stay in the state. --finish ends the input."]);
  const refused = [[data.refused, "record"], [data.refusedValues, "value"]].filter(([count]) => count).map(own => counted(...own));
  trouble(refused.length, `${refused.join(" and ")} refused, and so not checked`, data.refusals);
  trouble(data.unchecked.length, `${counted(data.unchecked.length, "warning")} about what went unchecked`, data.unchecked);
  trouble(data.notes.length, `${counted(data.notes.length, "note")} on late, undecided or pending records`, data.notes);
  trouble(data.warnings.length, `${counted(data.warnings.length, "warning")} about the rules`, data.warnings);

  const shown = data.keys.flatMap(key => key.episodes);
  const leftOut = [[data.allKeys - data.keys.length, "lesser key"], [episodes - shown.length, "episode"],
                   [shown.filter(episode => !episode.plot).length, "plot"]].filter(([count]) => count > 0);
  byId("left-out").textContent = (leftOut.length
    ? `Left out, to keep this file small or for lack of timed records: ${leftOut.map(part => counted(...part)).join(", ")}. The totals count them all. `
    : "Nothing was left out. ") + "An episode runs from when its key began to fail until its alarm closed. Times are in UTC.";
  byId("findings").hidden = !episodes;
}

// The table, with a timeline in each row

const alarmOf = key => data.alarms[key.alarm];
const nameOf = key => key.key || "all";
const from = Math.min(data.from ?? Infinity, ...data.keys.map(key => key.episodes[0]?.start ?? Infinity));
const span = Math.max(data.to - from, 1);
const columns = [
  {title: "Key", of: nameOf},
  {title: "Alarm", of: key => alarmOf(key).name},
  {title: "Episodes", of: key => key.count, spell: number, unit: " episodes"},
  {title: "Violations", of: key => key.violations, spell: number, unit: " violations"},
  {title: "Time in alarm", of: key => key.duration, spell: duration, unit: ""},
];
const view = {column: columns[4], descending: true, alarm: null, rows: ROWS_AT_ONCE};

function timeline(key) {
  const percent = ms => `${(100 * ms) / span}%`;
  return make("div", {class: "track", "aria-hidden": true}, ...key.episodes.map((episode, place) => {
    const start = episode.start ?? from;
    const bar = make("i", {title: `${instant(start)}: ${episode.message || episode.reason}`, "data-place": place});
    bar.style.left = `min(${percent(start - from)}, 100% - 3px)`;
    bar.style.width = percent(episode.end - start);
    return bar;
  }));
}

function row(key) {
  const {name, severity} = alarmOf(key);
  const remarks = [severity !== "warning" && severity, key.open && "open"].filter(Boolean).join(", ");
  return make("tr", {onclick: event => showEpisode(key, Number(event.target.dataset.place ?? 0))},
    make("td", {}, make("button", {}, nameOf(key))),
    make("td", {}, name, " ", make("small", {class: "bad"}, remarks)),
    ...columns.slice(2).map(({of, spell, unit}) =>
      make("td", {class: "number", "data-unit": of(key) === 1 ? unit.slice(0, -1) : unit}, spell(of(key)))),
    make("td", {class: "timeline"}, timeline(key)));
}

function showTable() {
  const words = byId("filter").value.toLowerCase().split(/\s+/);
  const keys = data.keys.filter(key => (view.alarm ?? key.alarm) === key.alarm &&
    words.every(word => `${key.key} ${alarmOf(key).name} ${alarmOf(key).severity}`.toLowerCase().includes(word)));
  const {of, spell} = view.column, order = spell ? (a, b) => a - b : new Intl.Collator("en", {numeric: true}).compare;
  keys.sort((a, b) => order(of(a), of(b)) * (view.descending ? -1 : 1));
  byId("keys").replaceChildren(...keys.slice(0, view.rows).map(row));
  byId("shown").textContent = `${number(Math.min(view.rows, keys.length))} of ${counted(keys.length, "row")}`;
  byId("more").hidden = keys.length <= view.rows;
  for (const column of columns) {
    if (column === view.column) column.heading.setAttribute("aria-sort", view.descending ? "descending" : "ascending");
    else column.heading.removeAttribute("aria-sort");
  }
  for (const chip of byId("alarms").children) chip.setAttribute("aria-pressed", Number(chip.dataset.alarm) === view.alarm);
}

function startTable() {
  const change = update => () => (Object.assign(view, {rows: ROWS_AT_ONCE}, update()), showTable());
  for (const column of columns) {
    const onclick = change(() => ({column, descending: column === view.column ? !view.descending : Boolean(column.spell)}));
    column.heading = make("th", {scope: "col", class: column.spell ? "number" : ""}, make("button", {onclick}, column.title));
  }
  const axis = data.to === null || !isFinite(from) ? [] : [from, from + span / 2, from + span].map(ms => make("span", {}, tick(ms, span)));
  byId("columns").append(...columns.map(column => column.heading),
    make("th", {scope: "col", class: "timeline", "aria-label": "Timeline"}, make("div", {class: "bar"}, ...axis)));
  data.alarms.forEach(({name, count}, alarm) => count && byId("alarms").append(
    make("button", {"data-alarm": alarm, onclick: change(() => ({alarm: view.alarm === alarm ? null : alarm}))}, `${name} · ${number(count)}`)));
  byId("filter").oninput = change(() => ({}));
  byId("more").onclick = () => ((view.rows += 4 * ROWS_AT_ONCE), showTable());
  showTable();
}

// One episode

function chart(episode, values, width) {
  const {times, blamed} = episode.plot, known = values.filter(value => value !== null);
  const low = Math.min(...known), high = Math.max(...known), isFlat = !(high > low);
  const label = value => String(Number(value.toPrecision(7)));
  const height = isFlat ? 56 : 120, left = 68, right = width - 8, top = 8, bottom = height - 24;
  const start = episode.start ?? times[0], first = Math.min(start, ...times), last = Math.max(episode.end ?? start, ...times);
  const x = ms => left + ((right - left) * (ms - first)) / Math.max(last - first, 1);
  const y = value => (isFlat ? (top + bottom) / 2 : bottom - (bottom - top) * ((value / 2 - low / 2) / (high / 2 - low / 2)));
  const points = times.map((ms, i) => [ms, values[i]]).sort((a, b) => a[0] - b[0]);
  const path = points.map(([ms, value], i) => (value === null ? "" : `${(points[i - 1]?.[1] ?? null) === null ? "M" : "L"}${x(ms)} ${y(value)}`));
  return make("svg", {width, height, role: "img", "aria-label": known.length ? `From ${label(low)} to ${label(high)}` : "No values"},
    make("rect", {class: "span", x: x(start), y: 0, width: Math.max(x(episode.end ?? start) - x(start), 2), height: bottom + 6}),
    ...[...new Set(known.length ? [low, high] : [])].flatMap(value => [
      make("line", {class: "grid", x1: left, x2: right, y1: y(value), y2: y(value)}),
      make("text", {x: left - 8, y: y(value) + 4, "text-anchor": "end"}, episode.plot.fields.length ? label(value) : "")]),
    make("path", {d: episode.plot.fields.length ? path.join("") : ""}),
    ...points.filter(([, value]) => value !== null).map(([ms, value]) =>
      make("circle", {cx: x(ms), cy: y(value), ...(blamed.includes(ms) ? {class: "blamed", r: 5} : {r: 2})})),
    make("text", {x: left, y: height - 4}, tick(first, last - first)),
    make("text", {x: right, y: height - 4, "text-anchor": "end"}, tick(last, last - first)));
}

function charts(episode, width) {
  const {plot} = episode;
  if (!plot) return [make("p", {class: "quiet"}, "This episode has no plot.")];
  const fields = plot.fields.length ? plot.fields : [{name: "When records came", values: plot.times.map(() => 0)}];
  return [...fields.flatMap(({name, values}) => [make("h3", {}, name), chart(episode, values, width)]),
          make("p", {class: "quiet"}, `${plot.source ? `Records with ${plot.source}` : "All records"}. The episode is shaded, and ` +
            `large dots are the records above.${plot.stride > 1 ? ` During it, one record in ${number(plot.stride)} is drawn.` : ""}`)];
}

function showEpisode(key, place) {
  const episode = key.episodes[place], body = byId("episode-body");
  if (!byId("episode").open) byId("episode").showModal();
  byId("episode-title").textContent = `${alarmOf(key).name}${key.key ? ` · ${key.key}` : ""}`;
  byId("episode-place").textContent = `Episode ${place + 1} of ${number(key.count)}` +
    (key.episodes.length < key.count ? ` (${number(key.episodes.length)} in this file)` : "");
  for (const [id, other] of [["earlier", place - 1], ["later", place + 1]]) {
    byId(id).setAttribute("aria-disabled", !key.episodes[other]);
    byId(id).onclick = () => key.episodes[other] && showEpisode(key, other);
  }
  if (!episode) return body.replaceChildren("Its episodes were left out, to keep this file small.");
  const length = episode.start === null ? "" : ` · ${episode.open ? "still open after " : ""}${duration(episode.end - episode.start)}`;
  body.replaceChildren(
    make("p", {class: "message"}, episode.message),
    make("p", {}, `${instant(episode.start)}${length} · ${counted(episode.violations, "violation")} · ${alarmOf(key).severity}`),
    ...(episode.reason ? [make("h3", {}, "Why"), make("code", {class: "bad"}, episode.reason)] : []),
    make("h3", {}, episode.records.length ? "The records that opened it" : "It blames no record"),
    ...episode.records.map(([place, text]) => make("code", {}, make("b", {}, place), " ", text)));
  body.append(...charts(episode, body.clientWidth - 16));
}

byId("close").onclick = () => byId("episode").close();
byId("episode").onkeydown = event => byId({ArrowLeft: "earlier", ArrowRight: "later"}[event.key])?.click();
showSummary();
startTable();
