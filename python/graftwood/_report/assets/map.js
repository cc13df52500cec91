// The map. plotly.js draws the dots. Names lie over it as elements, since it would read markup.

const FADED = "#e3e6ea";
// Up to this many dots, SVG is quick, sharp, and works where WebGL doesn't.
const MOST_SVG_DOTS = 3000;
const MOST_TAGS = 300;
// With more clusters than this, names are cut short.
const MOST_FULL_NAMES = 20;
// A name that would hide a cluster of under this many times its own height goes above it.
const LOW_CLUSTER = 4;

class ClusterMap {
  constructor(onSelect) {
    this.onSelect = onSelect;
    this.plot = byId("map");
    [this.x, this.y] = content.map.places;
    const useGl =
      places.length > MOST_SVG_DOTS && document.createElement("canvas").getContext("webgl");
    this.type = useGl ? "scattergl" : "scatter";
    this.layout = {
      margin: { l: 0, r: 0, t: 0, b: 0 },
      xaxis: { visible: false },
      yaxis: { visible: false },
      dragmode: "pan",
      showlegend: false,
      hovermode: "closest",
    };
    this.tags = [];
    this.frame(places);
  }

  async start() {
    const settings = { scrollZoom: true, displayModeBar: false, doubleClick: false };
    await Plotly.newPlot(this.plot, [], this.layout, settings);
    const placeOf = ({ points: [point] }) => point.customdata;
    this.plot.on("plotly_click", (event) => this.onSelect(clusterAt(state.level, placeOf(event))));
    this.plot.on("plotly_hover", (event) => this.showTip(placeOf(event)));
    this.plot.on("plotly_unhover", () => (byId("tip").hidden = true));
    this.plot.on("plotly_relayouting", (moving) => this.placeTags(moving));
    this.plot.on("plotly_relayout", () => this.placeTags());
    byId("zoom-in").onclick = () => this.zoom(0.6);
    byId("zoom-out").onclick = () => this.zoom(1 / 0.6);
    byId("zoom-all").onclick = () => this.showAll();
    new ResizeObserver(() => this.showAll()).observe(byId("stage"));
  }

  /** Set the axes so that the given rows fill the map. */
  frame(shown) {
    const { clientWidth: width, clientHeight: height } = byId("stage");
    const extents = [this.x, this.y].map((values) => {
      const [low, high] = [Math.min, Math.max].map((pick) =>
        shown.reduce((best, place) => pick(best, values[place]), values[shown[0]]),
      );
      return { middle: (low + high) / 2, span: 1.14 * (high - low || 1) };
    });
    if (content.map.oneScale) {
      const perPixel = Math.max(extents[0].span / width, extents[1].span / height);
      [extents[0].span, extents[1].span] = [perPixel * width, perPixel * height];
    }
    const [xRange, yRange] = extents.map(({ middle, span }) => [
      middle - span / 2,
      middle + span / 2,
    ]);
    Object.assign(this.layout, { width, height });
    [this.layout.xaxis.range, this.layout.yaxis.range] = [xRange, yRange];
  }

  showAll() {
    this.frame(places);
    this.draw();
  }

  zoom(factor) {
    const target = state.selected?.centre;
    [this.layout.xaxis, this.layout.yaxis].forEach((axis, at) => {
      const [low, high] = axis.range;
      const middle = target?.[at] ?? (low + high) / 2;
      axis.range = [-1, 1].map((side) => middle + (side * factor * (high - low)) / 2);
    });
    this.draw();
  }

  /** Move to a cluster that is out of sight. */
  reveal(cluster) {
    if (!this.isInSight(this.pixelOf(...cluster.centre))) this.zoom(1);
  }

  draw() {
    const { level, selected, matches } = state;
    const matching = matches && new Set(matches);
    // One trace for each colour is far quicker than a colour for each dot.
    const dots = new Map([
      [FADED, []],
      [NOISE_COLOR, []],
    ]);
    for (const place of places) {
      const isLit = (!selected || holds(selected, place)) && (!matching || matching.has(place));
      const color = isLit ? (clusterAt(level, place)?.color ?? NOISE_COLOR) : FADED;
      if (!dots.has(color)) dots.set(color, []);
      dots.get(color).push(place);
    }
    const side = Math.min(this.layout.width, this.layout.height);
    const size = Math.min(8, Math.max(3, (0.3 * side) / Math.sqrt(places.length)));
    const traces = [...dots].map(([color, own]) => ({
      type: this.type,
      mode: "markers",
      hoverinfo: "none",
      x: own.map((place) => this.x[place]),
      y: own.map((place) => this.y[place]),
      customdata: own,
      marker: {
        color,
        opacity: 0.85,
        size: size + ((selected || matches) && color !== FADED ? 1.5 : 0),
      },
    }));
    Plotly.react(this.plot, traces, this.layout);
    this.makeTags();
  }

  makeTags() {
    const { level, selected, matches } = state;
    const matching = matches && new Set(matches.map((place) => clusterAt(level, place)));
    const isLit = (cluster) =>
      (!selected || areRelated(cluster, selected)) && (!matching || matching.has(cluster));
    const clusters = levels[level].clusters;
    const inOrder = [...clusters.filter(isLit), ...clusters.filter((cluster) => !isLit(cluster))];
    this.tags = inOrder.map((cluster) => ({ cluster, isLit: isLit(cluster) }));
    byId("tags").replaceChildren();
    this.placeTags();
  }

  /** Show each name that has room, the largest clusters' first. Zooming in makes room for more. */
  placeTags(moving = {}) {
    const inSight = [];
    for (const tag of this.tags) {
      tag.pixel = this.pixelOf(...tag.cluster.centre, moving);
      if (tag.button) tag.button.hidden = true;
      if (this.isInSight(tag.pixel) && inSight.length < MOST_TAGS) inSight.push(tag);
    }
    // All are added and then all are measured, so that the page is laid out once.
    const added = inSight.filter((tag) => !tag.button);
    added.forEach((tag) => byId("tags").append((tag.button = this.tagButton(tag))));
    added.forEach((tag) => (tag.size = [tag.button.offsetWidth, tag.button.offsetHeight]));

    const taken = [];
    for (const {
      cluster,
      button,
      pixel,
      size: [width, height],
    } of inSight) {
      const left = Math.max(2, Math.min(pixel[0] - width / 2, this.layout.width - width - 2));
      const [, upper] = this.pixelOf(0, cluster.top, moving);
      const isLow = 2 * (pixel[1] - upper) < LOW_CLUSTER * height;
      const top = Math.max(0, isLow ? upper - height - 3 : pixel[1] - height / 2);
      const box = { left, top, right: left + width + 6, bottom: top + height + 4 };
      button.hidden = taken.some(
        (other) =>
          box.left < other.right &&
          other.left < box.right &&
          box.top < other.bottom &&
          other.top < box.bottom,
      );
      if (!button.hidden) taken.push(box);
      button.style.translate = `${Math.round(left)}px ${Math.round(top)}px`;
    }
  }

  tagButton({ cluster, isLit }) {
    const isCrowded = this.tags.length > MOST_FULL_NAMES && cluster !== state.selected;
    const parts = cluster.name.split(", ");
    const isShort = cluster.name.length <= 26;
    const name = isCrowded
      ? parts.slice(0, cluster.keywords.length || isShort ? 2 : 1).join(", ")
      : parts.join(isShort ? ", " : ",\n");
    const button = element(
      "button.tag",
      { type: "button", title: cluster.name, tabIndex: -1, style: { "--color": cluster.color } },
      name,
    );
    button.classList.toggle("bare", isCrowded);
    button.classList.toggle("faded", !isLit);
    button.classList.toggle("selected", cluster === state.selected);
    button.onclick = () => this.onSelect(cluster);
    // A name must not stop the wheel from zooming the map beneath it.
    button.onwheel = (event) => {
      event.preventDefault();
      this.plot.querySelector(".nsewdrag")?.dispatchEvent(new WheelEvent("wheel", event));
    };
    return button;
  }

  /** `moving` has the axes' ranges during a drag, before they are in the layout. */
  pixelOf(x, y, moving = {}) {
    const [across, up] = [
      ["xaxis", x],
      ["yaxis", y],
    ].map(([axis, value]) => {
      const [low, high] = this.layout[axis].range.map(
        (end, at) => moving[`${axis}.range[${at}]`] ?? end,
      );
      return (value - low) / (high - low);
    });
    return [across * this.layout.width, (1 - up) * this.layout.height];
  }

  isInSight([x, y]) {
    return x >= 0 && x <= this.layout.width && y >= 0 && y <= this.layout.height;
  }

  showTip(place) {
    const tip = byId("tip");
    const cluster = clusterAt(state.level, place);
    tip.replaceChildren(
      element("b", {}, cluster?.name ?? "noise"),
      element("p", {}, rows.texts?.[place]),
      element(
        "p",
        {},
        element("span.cell", {}, element("i", {}, "row"), ` ${rows.numbers[place]}`),
        cellsOf(place),
      ),
    );
    tip.hidden = false;
    const [x, y] = this.pixelOf(this.x[place], this.y[place]);
    const left = Math.max(0, Math.min(x + 12, this.layout.width - tip.offsetWidth));
    const top = y + 12 + tip.offsetHeight < this.layout.height ? y + 12 : y - 12 - tip.offsetHeight;
    tip.style.translate = `${left}px ${Math.max(0, top)}px`;
  }
}
