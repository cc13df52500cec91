// What the list shows of the selected cluster: its traits, and some of its rows.

const MOST_MATCHES_SHOWN = 30;

function cardOf(cluster) {
  const traits = [...cluster.measures.map(measureRow), ...cluster.categories.map(categoryRow)];
  const titles = ["Column", "", "Here", "Others"].map((title) => element("th", {}, title));
  const found = state.matches?.filter((place) => holds(cluster, place));
  const shown = found?.slice(0, MOST_MATCHES_SHOWN) ?? cluster.examples;
  const heading = found ? `Matches: ${shown.length} of ${grouped(found.length)}` : "Typical rows";
  return element(
    "div.card",
    {},
    cluster.keywords.length &&
      element(
        "p.keywords",
        {},
        cluster.keywords.map((word) => element("span", {}, word)),
      ),
    traits.length && element("table.traits", {}, element("tr", {}, titles), traits),
    !traits.length &&
      !cluster.keywords.length &&
      element("p.note", {}, "Nothing sets it apart from the other rows."),
    shown.length && [
      element("h3", {}, heading),
      element("ul.examples", {}, shown.map(exampleItem)),
    ],
  );
}

const traitRow = (name, bars, ...values) =>
  element(
    "tr",
    {},
    element("td", {}, name),
    element("td.bars", {}, bars),
    values.map((value) => element("td", {}, value)),
  );

function bar(kind, low, high, middle) {
  const style = { "--low": `${low}%`, "--high": `${high}%`, "--middle": `${middle}%` };
  return element(`div.bar.${kind}`, { style }, middle !== undefined && element("b"));
}

function measureRow([column, here, others, ...spreads]) {
  const bars = spreads.map(([low, median, high], at) =>
    bar(at ? "others" : "here", low, high, median),
  );
  const row = traitRow(column, bars, here, others);
  row.title = "The dots are medians, and the bars span the middle 80% of the rows.";
  return row;
}

function categoryRow([column, value, ...shares]) {
  const bars = shares.map((share, at) => bar(at ? "others" : "here", 0, 100 * share));
  return traitRow(
    `${column}: ${value}`,
    bars,
    ...shares.map((share) => `${Math.round(100 * share)}%`),
  );
}

function exampleItem(place) {
  return element(
    "li",
    {},
    element("span.number", {}, `row ${rows.numbers[place]}`),
    element(
      "div",
      {},
      rows.texts && element("p", {}, marked(rows.texts[place])),
      element("p", {}, cellsOf(place)),
    ),
  );
}

/** A text, with the search's words marked. */
function marked(text) {
  if (!state.matches) return text;
  const literals = state.words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  const pieces = text.split(new RegExp(`(${literals.join("|")})`, "i"));
  return pieces.map((piece, at) => (at % 2 ? element("mark", {}, piece) : piece));
}
