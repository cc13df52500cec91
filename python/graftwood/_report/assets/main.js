// Joins the controls, the map and the tree.

const tree = new ClusterTree(select);
const map = content.map && new ClusterMap(select);
const searchable = places.map((place) =>
  [rows.texts?.[place], ...rows.columns.map(({ cells }) => cells[place])].join("\n").toLowerCase(),
);

function draw() {
  const { level, matches } = state;
  byId("count").textContent = counted(levels[level].clusters.length, "cluster");
  byId("status").textContent = matches ? `${counted(matches.length, "row")} found` : "Cluster";
  tree.draw();
  map?.draw();
}

/** Select a cluster, or with the selected one or none, clear the selection. */
function select(cluster) {
  state.selected = cluster && cluster !== state.selected ? cluster : null;
  draw();
  if (state.selected) [tree, map].forEach((view) => view?.reveal(cluster));
}

function setLevel() {
  const level = Number(document.querySelector("#levels :checked").value);
  Object.assign(state, { level, selected: null });
  tree.toggled.clear();
  draw();
}

function search() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = places.filter((place) => words.every((word) => searchable[place].includes(word)));
  Object.assign(state, { words, matches: words.length ? matches : null, selected: null });
  draw();
}

await map?.start();
byId("levels").onchange = setLevel;
byId("search").oninput = search;
byId("download").onclick = downloadLabels;
document.onkeydown = ({ key }) => {
  if (key === "Escape") select(null);
};
setLevel();
