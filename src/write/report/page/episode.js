
// One episode, in a dialog.

const reads = (episode, series, curve) => alarmOf(episode).fields.some(field => readsCurve(field, series, curve));

// A reason names the fields that failed, as in "r.volts is 2.9".
function isNamed(episode, curve) {
  return episode.reason.split(/\.`?/).slice(1).some(rest => rest.startsWith(curve.name) && !/\w/.test(rest[curve.name.length] ?? ""));
}

// If the reason names no field, any that the rule reads may be at fault. If the rule reads none, the whole series is.
function isBlamed(episode, series, curve) {
  const read = series.curves.filter(other => reads(episode, series, other));
  if (curve.name === null || read.length === 0) return true;
  return read.includes(curve) && (isNamed(episode, curve) || !read.some(other => isNamed(episode, other)));
}

function plotsOf(episode) {
  const numbers = [...new Set(episode.spots.map(([series]) => series))].filter(own => data.series[own]);
  return numbers.flatMap(own => {
    const series = data.series[own], blamed = episode.spots.filter(([other]) => other === own).map(([, x]) => x);
    const curves = series.curves.filter(curve => reads(episode, series, curve) || isBlamed(episode, series, curve));
    return curves.map(curve => {
      const isAtFault = isBlamed(episode, series, curve);
      return {series, curve, title: curveTitle(series, curve, true), episodes: [episode], isAtFault,
              limits: limitsOf([alarmOf(episode)], series, curve), blamed: isAtFault ? blamed : []};
    });
  }).sort((a, b) => b.isAtFault - a.isAtFault);
}

// It has the whole episode, its records, and some values before and after.
function windowOf(episode, plot) {
  const xs = [episode.start, episode.end, ...episode.spots.map(([, x]) => x)], from = least(xs), to = greatest(xs);
  const points = pointsOf(plot.curve);
  const before = points.filter(point => point.x < from).slice(-30), after = points.filter(point => point.x > to).slice(0, 15);
  return [before[0]?.x ?? from, after.at(-1)?.x ?? to];
}

function factsOf(episode) {
  const hasLength = data.timed && episode.start !== null, length = hasLength ? duration(episode.end - episode.start) : "";
  const state = {closed: hasLength && `for ${length}`, open: `still open${hasLength ? ` after ${length}` : ""}`,
                 waiting: `failing for ${length} at the end of the data, which is not yet long enough to open the alarm`}[episode.state];
  return [`From ${place(episode.start)}`, state, `the rule was broken ${counted(episode.violations, "time")}`, alarmOf(episode).severity];
}

let episodePlots = null, shownEpisode = null;

function showEpisode() {
  const device = data.devices.find(own => own.key === view.of), dialog = byId("episode"), body = byId("episode-body");
  const episode = device?.episodes.find(own => addressOf(own) === view.episode) ?? null;
  if (episode === shownEpisode) return;
  shownEpisode = episode;
  episodePlots?.destroy();
  episodePlots = null;
  if (!episode) return dialog.close();
  if (!dialog.open) dialog.showModal();

  const episodes = isChosen(episode) ? device.episodes.filter(isChosen) : device.episodes, index = episodes.indexOf(episode);
  const count = device.alarms.find(own => own.alarm === episode.alarm);
  byId("episode-title").textContent = `${alarmOf(episode).name}${device.key ? ` · ${device.key}` : ""}`;
  byId("episode-place").textContent = `Number ${number(episode.number)} of ${number(count.count + count.waiting)} of this kind`;
  for (const [id, other] of [["earlier", episodes[index - 1]], ["later", episodes[index + 1]]]) {
    byId(id).setAttribute("aria-disabled", !other);
    byId(id).onclick = () => other && go({episode: addressOf(other)}, {replaces: true});
  }

  const plots = plotsOf(episode), plotBox = make("div", {});
  body.replaceChildren(
    make("p", {class: "message"}, episode.message),
    make("p", {}, factsOf(episode).filter(Boolean).join(" · ")),
    ...(episode.reason ? [make("h3", {}, "Why"), make("code", {class: "bad"}, episode.reason)] : []),
    make("h3", {}, episode.records.length ? "The records at fault" : "No one record is at fault"),
    ...episode.records.map(([where, text]) => make("code", {}, make("b", {}, where), " ", text)),
    plotBox);
  if (!plots.length) return plotBox.append(make("p", {class: "quiet"}, "This file has no plot of it."));
  showSome(plotBox, plots, PLOTS_AT_ONCE / 2, "plot",
    some => (episodePlots?.destroy(), (episodePlots = new PlotGroup(plotBox, some, windowOf(episode, plots[0])))));
}

function startEpisodes() {
  // Closing goes back if it can, so that Back does not open the episode again.
  const close = () => (history.state?.opensEpisode ? history.back() : go({of: null, episode: null}, {replaces: true}));
  byId("close").onclick = close;
  byId("episode").oncancel = event => (event.preventDefault(), close());
  byId("episode").onkeydown = event => byId({ArrowLeft: "earlier", ArrowRight: "later"}[event.key])?.click();
}
