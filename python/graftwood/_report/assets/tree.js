// The tree, as a list that folds. It opens as far as the current level.

const SOLID = 0.8;
const DOUBTFUL = 0.6;

class ClusterTree {
  constructor(onSelect) {
    this.onSelect = onSelect;
    // The clusters that the reader has folded or unfolded.
    this.toggled = new Set();
  }

  draw() {
    this.matchCounts = state.matches && new Map();
    for (const place of state.matches ?? []) {
      for (const cluster of levels.map((_, level) => clusterAt(level, place))) {
        this.matchCounts.set(cluster, (this.matchCounts.get(cluster) ?? 0) + 1);
      }
    }
    const focused = document.activeElement.dataset.key;
    // A search lists the level's clusters alone, those with the most matches first.
    const top = state.matches ? levels[state.level].clusters : levels[0].clusters;
    byId("tree").replaceChildren(...this.items(top));
    byId("tree").querySelector(`[data-key="${focused}"]`)?.focus({ preventScroll: true });
  }

  /** Unfold the way to a cluster, and scroll to it. */
  reveal(cluster) {
    for (let above = cluster.parent; above; above = above.parent) {
      if (above.level < state.level) this.toggled.delete(above);
    }
    this.draw();
    // On a narrow window the list is below the map, and the page should stay where it is.
    const [list, item] = [byId("tree"), byId("tree").querySelector("li.selected")];
    const [frame, box] = [list, item ?? list].map((part) => part.getBoundingClientRect());
    const hidden = Math.min(box.top, box.top + Math.max(0, box.bottom - frame.bottom)) - frame.top;
    if (box.top < frame.top || box.bottom > frame.bottom) list.scrollTop += hidden;
  }

  items(clusters) {
    const matches = (cluster) => this.matchCounts.get(cluster) ?? 0;
    const shown = this.matchCounts
      ? clusters.filter(matches).sort((a, b) => matches(b) - matches(a))
      : clusters;
    return shown.map((cluster) => this.item(cluster));
  }

  item(first) {
    // A cluster that lasts through several levels is listed once.
    let [cluster, last] = [first, first];
    while (last.children.length === 1) {
      [last] = last.children;
      if (last.level <= state.level) cluster = last;
    }
    const isOpen =
      last.children.length > 0 && cluster.level < state.level !== this.toggled.has(cluster);
    const isSelected = cluster === state.selected;
    const item = element(
      "li",
      { style: { "--color": this.colorOf(cluster) } },
      element(
        "div.line",
        {},
        this.folder(cluster, isOpen, last.children.length),
        this.summary(cluster),
      ),
      isSelected && cardOf(cluster),
      isOpen && element("ul", {}, this.items(last.children)),
    );
    item.classList.add(["coarser", "current", "finer"][Math.sign(cluster.level - state.level) + 1]);
    item.classList.toggle("selected", isSelected);
    return item;
  }

  /** The colour that its rows have on the map, if they have one. */
  colorOf(cluster) {
    if (cluster.level > state.level) return this.colorOf(cluster.parent);
    return cluster.level === state.level ? cluster.color : "#66707c";
  }

  folder(cluster, isOpen, nParts) {
    const ariaLabel = `Its ${nParts} parts`;
    const button = element("button.fold", {
      type: "button",
      ariaLabel,
      ariaExpanded: isOpen,
      disabled: !nParts,
    });
    button.dataset.key = `fold ${cluster.level} ${cluster.label}`;
    button.onclick = () => {
      if (!this.toggled.delete(cluster)) this.toggled.add(cluster);
      this.draw();
    };
    return button;
  }

  summary(cluster) {
    const { level, label, name, size, stability } = cluster;
    const found = this.matchCounts?.get(cluster);
    const verdict = stability >= SOLID ? "solid" : stability < DOUBTFUL ? "doubtful" : "fair";
    const button = element(
      "button.summary",
      { type: "button", ariaPressed: cluster === state.selected },
      element("span.badge", {}, level === state.level && String(label)),
      element(
        "span.words",
        {},
        element("span.name", {}, name),
        element("span.more", {}, cluster.more),
      ),
      element(
        "span.size",
        {},
        found && [element("mark", {}, grouped(found)), " of "],
        grouped(size),
      ),
      stability !== null &&
        element(`span.stability.${verdict}`, { title: verdict }, stability.toFixed(2)),
    );
    button.dataset.key = `select ${level} ${label}`;
    button.onclick = () => this.onSelect(cluster);
    return button;
  }
}
