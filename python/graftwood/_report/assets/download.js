// The current level's labels as CSV, for every row and not only those on the page.

/** Little-endian 32-bit integers, deflated and in base64. */
async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Int32Array(await new Response(stream).arrayBuffer());
}

/** A quoted cell that no spreadsheet takes for a formula, even if it splits at semicolons. */
function csvCell(text) {
  return `"${text.replace(/(^|;)(?=[\s"]*[=+\-@])/g, "$1'").replaceAll('"', '""')}"`;
}

async function downloadLabels() {
  const { clusters, labelOfGroup } = levels[state.level];
  const endings = labelOfGroup.map(
    (label) => `,${label},${csvCell(clusters[label]?.name ?? "noise")}\n`,
  );
  const [groups, steps] = await Promise.all([content.all.groups, content.all.steps].map(unpack));
  let row = 0;
  const lines = Array.from(groups, (group, at) => (row += steps[at]) + endings[group]);
  // Without the byte-order mark, Excel would not read it as UTF-8.
  const file = new Blob(["\ufeffrow,cluster,name\n", lines.join("")], { type: "text/csv" });
  const href = URL.createObjectURL(file);
  element("a", { href, download: `labels-${clusters.length}.csv` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
