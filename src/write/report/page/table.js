
// The table of devices, and the plots of one of them.

const ROWS_AT_ONCE = 15, PLOTS_AT_ONCE = 8, EPISODES_AT_ONCE = 12;

// These are a device's alarms and episodes of the kind that is chosen.
const isChosen = item => view.alarm === "" || alarmOf(item).group === view.alarm;
const total = (device, kind) => sum(device.alarms.filter(isChosen), alarm => alarm[kind]);

const collator = new Intl.Collator("en", {numeric: true});
const columns = [
  {id: "name", title: data.keyFields || "Device", heading: "By name", compare: (a, b) => collator.compare(a.key, b.key)},
  {id: "worst", title: "What is wrong", heading: "Worst first", reversed: "Best first", compare: (a, b) => a.rank - b.rank},
  {id: "count", title: "Alarms", heading: "Most alarms first", reversed: "Fewest alarms first", spell: number, unit: "alarm",
   compare: (a, b) => total(b, "count") - total(a, "count")},
  {id: "duration", title: "Time in alarm", heading: "Longest in alarm first", reversed: "Shortest in alarm first", spell: duration,
   compare: (a, b) => total(b, "duration") - total(a, "duration")},
].filter(column => data.timed || column.id !== "duration");

// An episode's number shows where others were left out before it.
function stretchesLeftOut(device) {
  return device.alarms.filter(isChosen).flatMap(({alarm, count, waiting}) => {
    const own = device.episodes.filter(episode => episode.alarm === alarm).sort((a, b) => a.number - b.number);
    const bounds = [{number: 0, end: period.from}, ...own, {number: count + waiting + 1, start: period.to}];
    return bounds.slice(1).flatMap((next, index) => {
      const missing = next.number - bounds[index].number - 1;
      return missing > 0 ? [{start: bounds[index].end, end: next.start, missing}] : [];
    });
  });
}

function timeline(device) {
  const percent = length => `${(100 * length) / Math.max(period.to - period.from, 1)}%`;
  const bar = ({start, end}, attributes) => {
    const element = make("i", attributes);
    element.style.left = `min(${percent((start ?? period.from) - period.from)}, 100% - 3px)`;
    element.style.width = percent(end - (start ?? period.from));
    return element;
  };
  return make("div", {class: "track", "aria-hidden": true},
    ...stretchesLeftOut(device).map(stretch => bar(stretch, {class: "left-out", title: `${counted(stretch.missing, "more alarm")}, not listed`})),
    ...device.episodes.filter(isChosen).map(episode => bar(episode, {
      class: alarmOf(episode).rank > 0 ? "severe" : "", title: `${place(episode.start)}: ${episode.message || episode.reason}`,
      onclick: () => go({of: device.key, episode: addressOf(episode)})})));
}

// The alarms are of one group, as in "celsius (range, spike)".
function groupLabel(group, alarms) {
  const tests = alarms.map(own => alarmOf(own).name.slice(group.length + 1)).filter(Boolean);
  const {severity, rank} = alarmOf(alarms[0]);
  const remarks = [rank > 1 && severity, ...["open", "waiting"].map(state => alarms.some(own => own[state]) && stateWords[state])].filter(Boolean);
  return make("span", {class: "label"}, group, make("span", {class: "quiet"}, tests.length ? ` (${tests.join(", ")})` : ""),
    ...(remarks.length ? [" ", make("small", {class: "bad"}, remarks.join(", "))] : []));
}

function row(device) {
  const labels = grouped(device.alarms.filter(isChosen), own => alarmOf(own).group).flatMap(group => [groupLabel(...group), " "]);
  const choose = () => view.device === null && (go({device: device.key}), byId("order").focus());
  const cell = ({id, spell, unit}) => make("td", {class: "number"}, spell(total(device, id)),
    make("span", {class: "unit"}, unit ? counted(total(device, id), unit).replace(/^\S+/, "") : ""));
  return make("tr", {},
    make("td", {class: device.key.length > 24 ? "name long" : "name"}, make("button", {onclick: choose}, nameOf(device))),
    make("td", {}, ...(labels.length ? labels : [make("span", {class: "quiet"}, "nothing")])),
    ...columns.slice(2).map(cell),
    make("td", {class: "timeline"}, timeline(device)));
}

function matchingDevices() {
  if (view.device !== null) return data.devices.filter(device => device.key === view.device);
  const words = view.filter.toLowerCase().split(/\s+/);
  const textOf = device => [device.key, ...device.alarms.map(own => `${alarmOf(own).name} ${alarmOf(own).severity}`)].join(" ").toLowerCase();
  const {compare} = sortColumn(), sign = view.reversed ? -1 : 1;

  // A name that was typed in full comes before the longer ones that start with it.
  const isExact = device => Number(view.filter !== "" && device.key.toLowerCase() === view.filter.trim().toLowerCase());
  return data.devices
    .filter(device => (view.alarm === "" || device.alarms.some(isChosen)) && words.every(word => textOf(device).includes(word)))
    .sort((a, b) => isExact(b) - isExact(a) || sign * compare(a, b) || a.rank - b.rank);
}

const sortColumn = () => columns.find(column => column.id === view.sort) ?? columns[1];

function showTable() {
  const devices = matchingDevices(), isOne = view.device !== null, column = sortColumn();
  byId("order").textContent = isOne ? "One device" : (view.reversed && column.reversed) || column.heading;
  byId("everyone").hidden = !isOne;
  byId("filter").hidden = isOne || data.devices.length < 2;
  if (byId("filter").value !== view.filter) byId("filter").value = view.filter;
  byId("devices").replaceChildren(...devices.slice(0, view.rows).map(row));
  byId("shown").textContent = `${number(Math.min(view.rows, devices.length))} of ${counted(devices.length, "device")}`;
  byId("more").hidden = devices.length <= view.rows;
  byId("more").parentElement.hidden = isOne || data.devices.length < 2;
  for (const own of columns) {
    if (own === column) own.cell.setAttribute("aria-sort", (own.id === "name") === Boolean(view.reversed) ? "descending" : "ascending");
    else own.cell.removeAttribute("aria-sort");
  }
  for (const chip of byId("alarms").children) chip.setAttribute("aria-pressed", chip.dataset.alarm === view.alarm);
  showDevice(devices[0], isOne || data.devices.length === 1);
}

function startTable() {
  for (const column of columns) {
    const onclick = () => go({sort: column.id, reversed: column === sortColumn() && !view.reversed ? "yes" : ""}, {replaces: true});
    column.cell = make("th", {scope: "col", class: column.spell ? "number" : ""}, make("button", {onclick}, column.title));
  }
  const days = (period.to - period.from) / 864e5, crossesMidnight = Math.floor(period.from / 864e5) !== Math.floor(period.to / 864e5);
  const tick = x => (!data.timed ? place(x) : days > 3 ? instant(x).slice(0, 10) : crossesMidnight ? instant(x).slice(5, -3) : instant(x).slice(-8));
  const axis = isFinite(period.to - period.from) ? [period.from, period.to].map(x => make("span", {}, tick(x))) : [];
  byId("columns").append(...columns.map(column => column.cell),
    make("th", {scope: "col", class: "timeline", "aria-label": "Timeline"}, make("div", {class: "bar"}, ...axis)));

  for (const [name, alarms] of grouped(data.alarms.filter(alarm => alarm.count + alarm.waiting), alarm => alarm.group)) {
    const onclick = () => go({alarm: view.alarm === name ? "" : name, rows: ROWS_AT_ONCE}, {replaces: true});
    byId("alarms").append(make("button", {"data-alarm": name, onclick}, `${name} · ${number(sum(alarms, alarm => alarm.count + alarm.waiting))}`));
  }
  byId("filter").oninput = () => go({filter: byId("filter").value, rows: ROWS_AT_ONCE}, {replaces: true});
  byId("everyone").onclick = () => (go({device: null}), byId("order").focus());
  byId("more").onclick = () => {
    const firstNew = view.rows;
    go({rows: view.rows + 10 * ROWS_AT_ONCE}, {replaces: true});
    byId("devices").children[firstNew]?.querySelector("button").focus();
  };
  byId("findings").hidden = data.devices.length === 0;
}

// It shows the first few items, and a button that shows them all.
function showSome(container, items, atOnce, noun, show) {
  const fill = count => {
    container.replaceChildren();
    show(items.slice(0, count));
    if (items.length <= count) return;
    const onclick = () => (fill(count * 10), container.focus({preventScroll: true}));
    container.append(make("button", {onclick}, `Show more of the ${counted(items.length, noun)}`));
  };
  container.tabIndex = -1;
  fill(atOnce);
}

function episodeLine(device, episode) {
  const state = stateWords[episode.state];
  return make("li", {}, make("button", {onclick: () => go({of: device.key, episode: addressOf(episode)})}, place(episode.start)), " ",
    make("b", {}, alarmOf(episode).name), state ? make("small", {class: "bad"}, ` ${state}`) : "", " ",
    make("span", {class: "quiet"}, episode.message || episode.reason));
}

let devicePlots = null, shownDevice = "";

function showDevice(device, listsEpisodes) {
  const shown = JSON.stringify([device?.rank, view.alarm, listsEpisodes]), section = byId("device");
  if (shown === shownDevice) return;
  shownDevice = shown;
  devicePlots?.destroy();
  devicePlots = null;
  section.hidden = !device;
  if (!device) return;

  const episodes = device.episodes.filter(isChosen);
  const numbers = new Set([...device.series, ...(device.series.length ? [] : episodes.flatMap(({spots}) => spots.map(([series]) => series)))]);
  const plots = [...numbers].filter(own => data.series[own]).flatMap(own => data.series[own].curves.map(curve => {
    const series = data.series[own];
    const isAbout = episode => episode.spots.some(([other]) => other === own) && isBlamed(episode, series, curve);
    return {series, curve, title: curveTitle(series, curve, series.key !== device.key), episodes: episodes.filter(isAbout),
            limits: limitsOf(data.alarms, series, curve), blamed: []};
  })).sort((a, b) => Boolean(b.episodes.length) - Boolean(a.episodes.length));

  const plotBox = make("div", {}), listBox = make("div", {});
  section.replaceChildren(make("h2", {}, nameOf(device)), plotBox, listBox);
  if (!plots.length) plotBox.append(make("p", {class: "quiet"}, "This file has no plots of it."));
  else showSome(plotBox, plots, PLOTS_AT_ONCE, "plot", some => (devicePlots?.destroy(), (devicePlots = new PlotGroup(plotBox, some))));

  // What is still wrong matters most.
  const listed = [...episodes].sort((a, b) => (a.state === "closed") - (b.state === "closed"));
  if (episodes.length) {
    showSome(listBox, listed, listsEpisodes ? EPISODES_AT_ONCE : 3, "alarm",
      some => listBox.append(make("h3", {}, "Its alarms"), make("ul", {id: "episodes"}, ...some.map(own => episodeLine(device, own)))));
  }
}
