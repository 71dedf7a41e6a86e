"use strict";
// The page's data, and what all its parts use. All that came from the data or the rules is put in as text, and never as
// markup.
const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

function make(tag, attributes, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  element.append(...children);
  return element;
}

const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
const least = (items, of = item => item) => items.reduce((best, item) => Math.min(best, of(item) ?? Infinity), Infinity);
const greatest = (items, of = item => item) => items.reduce((best, item) => Math.max(best, of(item) ?? -Infinity), -Infinity);

// It gives pairs of a key and its items.
function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return [...groups];
}

const number = value => value.toLocaleString("en");
const counted = (count, noun, plural = `${noun}s`) => `${number(count)} ${count === 1 ? noun : plural}`;
const decimal = value => String(Number(value.toPrecision(7)));
const instant = ms => new Date(ms).toISOString().slice(0, -5).replace("T", " ");

// A place along the plots is a time, or a record's position if the data has no times.
function place(x) {
  if (x === null) return "the start";
  return data.timed ? instant(x) : `record ${number(Math.round(x))}`;
}

function duration(ms) {
  const units = [["d", 864e5], ["h", 36e5], ["min", 6e4], ["s", 1e3]];
  const first = units.findIndex(([, size]) => ms >= size);
  if (first < 0 || first === 3) return `${ms / 1e3} s`.replace(/(\d\d)\.\d+/, "$1");
  const [[large, largeSize], [small, smallSize]] = units.slice(first);
  const rest = Math.floor((ms % largeSize) / smallSize);
  return `${number(Math.floor(ms / largeSize))} ${large}${rest ? ` ${rest} ${small}` : ""}`;
}

const alarmOf = item => data.alarms[item.alarm];
const nameOf = device => device.key || "All records";
const addressOf = episode => `${alarmOf(episode).name}:${episode.number}`;
const stateWords = {closed: "", open: "still open", waiting: "failing at the end"};

data.devices.forEach((device, rank) => {
  device.rank = rank;
  device.alarms.sort((a, b) => alarmOf(b).rank - alarmOf(a).rank || b.duration - a.duration);
  device.episodes.sort((a, b) => a.start - b.start || a.alarm - b.alarm || a.number - b.number);
  for (const episode of device.episodes) episode.end = (data.timed ? episode.end : null) ?? episode.start;
});

// Draining, or an earlier run, can put an episode outside the period of the records.
const allEpisodes = data.devices.flatMap(device => device.episodes);
const period = {from: least([data.from, least(allEpisodes, episode => episode.start)]),
                to: greatest([data.to, greatest(allEpisodes, episode => episode.end)])};
