
// What the page shows is kept in its address, so that Back, reloading and a link that is sent all work.

const defaultView = {filter: "", alarm: "", sort: "worst", reversed: "", rows: ROWS_AT_ONCE, device: null, of: null, episode: null};
let view = defaultView, shownTable = "";

function show() {
  // The table stays as it is under an episode, so that the focus can return to it.
  const table = JSON.stringify({...view, of: null, episode: null});
  if (table !== shownTable) showTable();
  shownTable = table;
  showEpisode();
}

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  view = Object.fromEntries(Object.entries(defaultView).map(([name, usual]) => [name, given.get(name) ?? usual]));
  view.rows = Number(view.rows) > 0 ? Number(view.rows) : ROWS_AT_ONCE;
  show();
}

function go(changes, {replaces = false} = {}) {
  view = {...view, ...changes};
  const address = `#${new URLSearchParams(Object.entries(view).filter(([name, value]) => value !== defaultView[name]))}`;

  // In a notebook the page has no address of its own.
  if (location.protocol !== "about:") {
    if (replaces) history.replaceState(view.episode ? history.state : null, "", address);
    else history.pushState({opensEpisode: Boolean(view.episode)}, "", address);
  }
  show();
}

// A plot is drawn for one width, so the page takes the paper's before it is printed.
function preparePrinting() {
  let folded = [];
  const layOut = isPrinting => {
    document.documentElement.classList.toggle("printing", isPrinting);
    for (const details of folded) details.open = isPrinting;
    for (const plots of livePlots) plots.resize();
  };
  addEventListener("beforeprint", () => ((folded = [...document.querySelectorAll("details:not([open])")]), layOut(true)));
  addEventListener("afterprint", () => layOut(false));
}

showSummary();
startTable();
startEpisodes();
preparePrinting();
addEventListener("popstate", readAddress);
readAddress();
