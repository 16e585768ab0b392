// The picture of a finding in tensor memory: all of a block's cells, and those that matter.

const TENSOR_LANES = 128;
const TENSOR_COLUMNS = 512;
const QUARTER_LANES = 32;
const TENSOR_WIDTH = 896;
const LANE_HEIGHT = 1.75;
// Beyond this, cells are drawn at the edge, so that a wild address leaves the rest legible.
const MOST_COLUMNS = 1024;
const MOST_LANES = 192;
const SMALLEST_MARK = 4;
const RINGED_BELOW = 10;

// In the order of drawing: the field, its class, and its words.
function tensorLayers(finding) {
  const earlier = finding.related?.[0]?.label ?? "the earlier access";
  return [
    ["allocated", "inside", "allocated"],
    ["touched", "innocent", "this instruction"],
    ["at_fault", "at-fault", "at fault"],
    ["earlier", "earlier", earlier],
  ]
    .map(([field, role, label]) => ({ areas: finding.tensor_memory[field] ?? [], role, label }))
    .filter(({ areas }) => areas.length > 0);
}

function spanText(noun, first, count) {
  return count === 1 ? `${noun} ${first}` : `${noun}s ${first}-${first + count - 1}`;
}

function areaText({ first_lane, lanes, first_column, columns }) {
  return `${spanText("lane", first_lane, lanes)}, ${spanText("column", first_column, columns)}`;
}

class TensorDrawing {
  constructor(layers) {
    this.layers = layers;
    const areas = layers.flatMap((layer) => layer.areas);
    const reach = (least, most, endOf) => {
      const end = areas.reduce((furthest, area) => Math.max(furthest, endOf(area)), least);
      return Math.min(most, Math.ceil(end / 32) * 32);
    };
    this.columns = reach(TENSOR_COLUMNS, MOST_COLUMNS, (area) => area.first_column + area.columns);
    this.lanes = reach(TENSOR_LANES, MOST_LANES, (area) => area.first_lane + area.lanes);
  }

  x(column) {
    return LABEL_WIDTH + (Math.min(column, this.columns) * TENSOR_WIDTH) / this.columns;
  }

  y(lane) {
    return HEADER_HEIGHT + Math.min(lane, this.lanes) * LANE_HEIGHT;
  }

  box({ first_lane, lanes, first_column, columns }) {
    const [x, y] = [this.x(first_column), this.y(first_lane)];
    return {
      x,
      y,
      width: Math.max(SMALLEST_MARK, this.x(first_column + columns) - x),
      height: Math.max(SMALLEST_MARK, this.y(first_lane + lanes) - y),
    };
  }

  svg() {
    const whole = (lanes, columns) => this.box({ first_lane: 0, lanes, first_column: 0, columns });
    const draw = (layers) => layers.map((one) => one.areas.map((area) => this.area(area, one)));
    const end = { ...whole(TENSOR_LANES, 0), x: this.x(TENSOR_COLUMNS) - 1, width: 2 };
    const size = {
      width: this.x(this.columns) + 2 * RINGED_BELOW,
      height: this.y(this.lanes) + 2 * RINGED_BELOW,
    };
    return shape(
      "svg",
      { ...size, role: "img", "aria-label": "The cells of tensor memory that were touched" },
      shape("rect", { class: "outside", ...whole(this.lanes, this.columns) }),
      shape("rect", { class: "unallocated", ...whole(TENSOR_LANES, TENSOR_COLUMNS) }),
      draw(this.layers.filter(({ role }) => role === "inside")),
      this.columnLabels(),
      range(TENSOR_LANES / QUARTER_LANES).map((quarter) => this.quarter(quarter)),
      draw(this.layers.filter(({ role }) => role !== "inside")),
      this.columns > TENSOR_COLUMNS && shape("rect", { class: "edge", ...end }),
    );
  }

  area(area, { role, label }) {
    const box = this.box(area);
    const title = () => shape("title", {}, `${label}: ${areaText(area)}`);
    const ring = { cx: box.x + box.width / 2, cy: box.y + box.height / 2, r: RINGED_BELOW };
    const isTiny = Math.max(box.width, box.height) < RINGED_BELOW;
    return [
      shape("rect", { class: role, ...box }, title()),
      role === "at-fault" && isTiny && shape("circle", { class: "ring", ...ring }, title()),
    ];
  }

  columnLabels() {
    const step = this.columns > TENSOR_COLUMNS ? 64 : 32;
    const y = HEADER_HEIGHT - 6;
    return [
      shape("text", { x: LABEL_WIDTH - 8, y, "text-anchor": "end" }, "column"),
      range(Math.ceil(this.columns / step)).map((k) => [
        shape("text", { x: this.x(k * step) + 3, y }, k * step),
        shape("path", { class: "rule", d: `M${this.x(k * step)} ${y - 6}V${HEADER_HEIGHT}` }),
      ]),
    ];
  }

  quarter(quarter) {
    const first = quarter * QUARTER_LANES;
    const middle = this.y(first + QUARTER_LANES / 2);
    const label = (y, text) => shape("text", { x: LABEL_WIDTH - 8, y, "text-anchor": "end" }, text);
    const line = `M${this.x(0)} ${this.y(first)}H${this.x(TENSOR_COLUMNS)}`;
    return [
      label(middle - 3, spanText("lane", first, QUARTER_LANES)),
      label(middle + 10, `warps ${quarter}, ${quarter + 4}, …`),
      quarter > 0 && shape("path", { class: "rule", d: line }),
    ];
  }
}

function tensorFigure(finding) {
  const layers = tensorLayers(finding);
  const drawing = new TensorDrawing(layers);
  const atFault = (finding.tensor_memory.at_fault ?? []).map(areaText).join("; ");
  return [
    element("h4", "", "The cells of tensor memory"),
    element(
      "figure",
      "tile tensor",
      atFault && element("figcaption", "", element("code", "", `at fault: ${atFault}`)),
      element("div", "scroll", drawing.svg()),
      legend([
        ...layers.map(({ role, label }) => [role, label]),
        ["unallocated", "not allocated"],
        drawing.columns > TENSOR_COLUMNS && ["edge", "the end"],
      ]),
    ),
  ];
}
