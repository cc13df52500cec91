// The content, what the reader has chosen, and helpers. Users' text only ever becomes text nodes.

const byId = (id) => document.getElementById(id);
const content = JSON.parse(byId("content").textContent);
const { levels, rows } = content;
const NOISE_COLOR = "#b4b4b4";

const state = {
  level: 0,
  // A cluster of any level, or null.
  selected: null,
  // The search's words, and the places in `rows` that have them all, or null with no search.
  words: [],
  matches: null,
};

levels.forEach(({ clusters }, level) =>
  clusters.forEach((cluster, label) => {
    const parent = levels[level - 1]?.clusters[cluster.parent];
    Object.assign(cluster, { level, label, parent, children: [] });
    parent?.children.push(cluster);
  }),
);

const places = rows.numbers.map((_, place) => place);

/** The cluster of a row at a level, or undefined for noise. */
function clusterAt(level, place) {
  const { clusters, labelOfGroup } = levels[level];
  return clusters[labelOfGroup[rows.groups[place]]];
}

const holds = (cluster, place) => clusterAt(cluster.level, place) === cluster;
const isWithin = (cluster, other) =>
  !!cluster && (cluster === other || isWithin(cluster.parent, other));
const areRelated = (one, other) => isWithin(one, other) || isWithin(other, one);

const grouped = (count) => count.toLocaleString("en");
const counted = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

/** An element such as "li.open", with properties and children. Empty children are left out. */
function element(selector, { style, ...properties } = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  const made = Object.assign(document.createElement(tag), properties);
  made.classList.add(...classes);
  Object.entries(style ?? {}).forEach(([name, value]) => made.style.setProperty(name, value));
  made.append(...children.flat().filter(Boolean));
  return made;
}

/** A row's cells, as "name value" pairs. */
function cellsOf(place) {
  return rows.columns
    .filter(({ cells }) => cells[place])
    .map(({ name, cells }) => element("span.cell", {}, element("i", {}, name), " ", cells[place]));
}
