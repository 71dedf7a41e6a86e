
// The top and the foot of the page.

function showHeadline(alarms, open, waiting) {
  const parts = [`${alarms ? counted(alarms, "alarm") : "No alarms"} in ${counted(data.records - data.refused, "record")}`];
  if (open) parts.push(`${number(open)} still open`);
  if (waiting) {
    const failing = data.devices.filter(device => device.key && device.alarms.some(alarm => alarm.waiting));
    const who = failing.length === 1 && failing[0].key.length < 40 ? `${failing[0].key} is` : counted(waiting, "rule is", "rules are");
    if (alarms) parts.push(`and ${who} failing at the end`);
    else parts[0] = `${who} failing at the end, with no alarm yet in ${counted(data.records - data.refused, "record")}`;
  }
  if (!data.allChecked) parts.push("but not all was checked");
  byId("headline").textContent = document.title = parts.join(", ");

  const dates = data.timed && data.from !== null ? ` · ${instant(data.from)} to ${instant(data.to)} UTC` : "";
  byId("source").textContent = `${data.files.join(", ")} against ${data.rules}${dates}`;
}

function showTotals(alarms, open, waiting) {
  const totals = [["Records", data.records], ["Alarms", alarms], ["Still open", open, true], ["Refused", data.refused + data.refusedValues, true]];
  if (waiting) totals.push(["No alarm yet", waiting, true]);
  if (data.late) totals.push(["Came late", data.late, true]);
  if (data.dropped + data.withdrawn) totals.push(["Dropped", data.dropped + data.withdrawn, true]);
  for (const [name, value, isTrouble] of totals)
    byId("totals").append(make("div", {}, make("dt", {}, name), make("dd", {class: isTrouble && value ? "bad" : ""}, number(value))));
}

// What went unchecked is unfolded, so that nobody can miss it.
function addTrouble(title, lines, {total = lines.length, isUnchecked = false} = {}) {
  const rest = total > lines.length ? [make("p", {class: "quiet"}, `${number(total - lines.length)} more like these are not listed.`)] : [];
  const details = make("details", {class: "card"}, make("summary", {}, title), ...lines.map(line => make("code", {}, line)), ...rest);
  details.open = isUnchecked && lines.length <= 10;
  byId("troubles").append(details);
}

function showTroubles() {
  if (data.interrupted)
    addTrouble("The run ended early, so the rest of the data was not checked", ["It was interrupted, or a file could not be read."], {isUnchecked: true});
  if (data.unchecked.length) addTrouble("Some of the data was not checked in full", data.unchecked, {isUnchecked: true});
  const refused = [[data.refused, "record"], [data.refusedValues, "value"]].filter(([count]) => count).map(own => counted(...own));
  if (refused.length)
    addTrouble(`${refused.join(" and ")} refused, and so not checked`, data.refusals, {total: data.refused + data.refusedValues, isUnchecked: true});
  if (data.lateRecords.length)
    addTrouble(`${counted(data.late, "record")} came after newer ones`, data.lateRecords, {total: data.late, isUnchecked: !data.allChecked});
  if (data.kept) addTrouble(`${counted(data.kept, "record")} kept back for the next run`, ["They stay in the state. --finish ends the input."]);

  const drops = data.dropped + data.withdrawn;
  if (drops) addTrouble(`${counted(drops, "record")} dropped or withdrawn (${data.droppers.join(", ")})`, data.drops, {total: drops});
  if (data.notes.length) addTrouble(`${counted(data.notes.length, "note")} on what could not be decided`, data.notes);
  if (data.warnings.length) addTrouble(`${counted(data.warnings.length, "warning")} about the rules`, data.warnings);
}

function showFoot(alarms) {
  const atLeast = data.hasMoreDevices ? "at least " : "";
  const counts = [[data.allDevices - data.devices.length, count => atLeast + counted(count, "lesser device")],
                  [alarms - allEpisodes.length, count => `the details of ${counted(count, "alarm")}`],
                  [data.allSeries - Object.keys(data.series).length, count => `the plots of ${atLeast}${counted(count, "series", "series")}`]];
  const leftOut = counts.filter(([count]) => count > 0).map(([count, words]) => words(count));
  byId("left-out").textContent = [
    leftOut.length ? `To keep this file small, it leaves out ${leftOut.join(", and ")}. The totals count everything.` : "",
    "An alarm runs from when a device began to fail a rule until it recovered.",
    data.timed ? "Times are in UTC." : "The data has no times, so its records are shown in their order.",
  ].join(" ");
}

function showSummary() {
  const [alarms, open, waiting] = ["count", "open", "waiting"].map(kind => sum(data.alarms, alarm => alarm[kind]));
  showHeadline(alarms, open, waiting);
  showTotals(alarms, open, waiting);
  showTroubles();
  showFoot(alarms + waiting);
}
