// The pass/fail map: the sampled cases of one target, over any two of its axes.

const MAX_COLUMNS = 32;
const MAX_ROWS = 20;
const MODULI = [2, 4, 8, 16, 32, 64, 128];
const CASES_LISTED = 6;

// No harness can give an axis these names.
const BUILD_AXIS = "--build";
const ARCH_AXIS = "--arch";

function isFailure({ verdict }) {
  return !["passed", "rejected", "unchecked"].includes(verdict);
}

// Each case is {values, verdict}, where `values` maps axes to their values.
function casesOf(target) {
  const caseOf = (settings, verdict, { build, arch }) => ({
    values: new Map(
      [...settings, [BUILD_AXIS, build], [ARCH_AXIS, arch]].filter(([, value]) => value !== null),
    ),
    verdict,
  });
  const sampled = report.samples
    .filter((sample) => sample.target === target)
    .flatMap((sample) =>
      Object.entries(sample.cases).flatMap(([verdict, rows]) =>
        rows.map((row) =>
          caseOf(
            sample.axes.map((axis, i) => [axis, row[i]]),
            verdict,
            sample,
          ),
        ),
      ),
    );
  // The shrinker ran these, and they mark the very edge of a fault.
  const shrunk = report.findings
    .filter((finding) => finding.target === target && finding.severity === "error")
    .flatMap((finding) => [
      caseOf(Object.entries(finding.config), finding.kind, finding),
      ...finding.passes.map((change) =>
        caseOf(Object.entries({ ...finding.config, ...change }), "passed", finding),
      ),
    ]);
  const distinct = new Map(
    [...sampled, ...shrunk].map((one) => [JSON.stringify([...one.values]), one]),
  );
  return [...distinct.values()];
}

function distinctValues(cases, axis) {
  return [...new Set(cases.map(({ values }) => values.get(axis)))].filter(
    (value) => value !== undefined,
  );
}

// A scale cuts an axis into at most `limit` bands: {labels, bandOf(case)}. A band holds neighbouring
// values that were drawn, so small sizes, which the search favours, keep bands of their own.
function scaleOf(cases, { axis, modulus }, limit) {
  if (axis === null) return { labels: ["all"], bandOf: () => 0 };
  const fold = (value) =>
    modulus && typeof value === "number" ? ((value % modulus) + modulus) % modulus : value;
  const values = [...new Set(distinctValues(cases, axis).map(fold))].sort((a, b) =>
    typeof a === "number" && typeof b === "number"
      ? a - b
      : String(a).localeCompare(String(b), "en", { numeric: true }),
  );
  const bandSize = Math.ceil(values.length / limit);
  const bands = new Map(values.map((value, i) => [value, Math.floor(i / bandSize)]));
  const labels = [...groupBy(values, (value) => bands.get(value)).values()].map((band) =>
    band.length === 1 ? String(band[0]) : `${band[0]}..${band.at(-1)}`,
  );
  return { labels, bandOf: (one) => bands.get(fold(one.values.get(axis))) };
}

// How much of the difference between passing and failing an axis accounts for. Each band counts
// against it, or an axis with many values would win by chance.
function separation(cases, axis) {
  const ran = cases.filter((one) => isFailure(one) || one.verdict === "passed");
  const impurity = (some) => {
    const failures = some.filter(isFailure).length;
    return failures && (failures * (some.length - failures)) / some.length;
  };
  const bands = [...groupBy(ran, scaleOf(ran, { axis }, MAX_ROWS).bandOf).values()];
  const left = bands.reduce((sum, band) => sum + impurity(band), 0);
  return impurity(ran) && impurity(ran) - left - (bands.length * impurity(ran)) / ran.length;
}

function caseList(cases, axes) {
  const shown = [...groupBy(cases, (one) => one.verdict).values()].flatMap((alike) =>
    alike.slice(0, CASES_LISTED),
  );
  const rowOf = (one) => [
    badge(
      isFailure(one) ? "failed" : one.verdict === "passed" ? "passed" : "unsupported",
      one.verdict,
    ),
    ...axes.map((axis) => element("code", "", String(one.values.get(axis) ?? ""))),
  ];
  return listTable(["", ...axes], shown.map(rowOf));
}

function mapCell(cases, place, onPick) {
  if (!cases) return element("td", "");
  const failed = cases.filter(isFailure).length;
  const passed = cases.filter(({ verdict }) => verdict === "passed").length;
  const rest = cases.length - failed - passed;
  const text = `${place}: ${failed} failed, ${passed} passed${rest ? `, ${rest} rejected or unchecked` : ""}`;
  const kind = failed ? (passed ? "some-fail" : "all-fail") : passed ? "all-pass" : "none-ran";
  const button = element(
    "button",
    { class: kind, title: text, "aria-label": text, click: () => onPick(button, text, cases) },
    kind === "all-fail" && "×",
  );
  const share = Math.min(85, Math.max(15, (100 * failed) / (failed + passed)));
  if (kind === "some-fail") button.style.setProperty("--share", `${share}%`);
  return element("td", "", button);
}

function mapTable(cases, across, down, onPick) {
  const columns = scaleOf(cases, across, MAX_COLUMNS);
  const rows = scaleOf(cases, down, MAX_ROWS);
  const cells = groupBy(cases, (one) => `${columns.bandOf(one)} ${rows.bandOf(one)}`);
  const nameOf = ({ axis, modulus }) => (axis ?? "") + (modulus ? ` mod ${modulus}` : "");
  const rowOf = (rowName, y) =>
    element(
      "tr",
      "",
      element("th", { scope: "row" }, down.axis !== null && rowName),
      columns.labels.map((columnName, x) => {
        const place = [
          `${nameOf(across)}=${columnName}`,
          down.axis !== null && `${nameOf(down)}=${rowName}`,
        ];
        return mapCell(cells.get(`${x} ${y}`), place.filter(Boolean).join(" "), onPick);
      }),
    );
  const isCrowded = columns.labels.length > 8 && columns.labels.some((label) => label.length > 3);
  const headings = columns.labels.map((label) =>
    element("th", { scope: "col" }, element("span", "", label)),
  );
  return element(
    "table",
    columns.labels.length <= 12 && rows.labels.length <= 8 ? "map roomy" : "map",
    element("tr", "", element("th", { scope: "row" }, element("b", "", nameOf(down)))),
    rows.labels.map(rowOf).reverse(),
    element("tr", isCrowded ? "upright" : "", element("th", ""), headings),
    element(
      "tr",
      "",
      element("th", ""),
      element("th", { colspan: headings.length }, element("b", "", nameOf(across))),
    ),
  );
}

// The choosers for one direction. They change `choice`, which is {axis, modulus}, and then redraw.
function axisChoosers(label, choice, axes, cases, redraw) {
  const folding = element("span", "");
  const offerModuli = () => {
    const values = distinctValues(cases, choice.axis);
    const isFoldable = values.length > 8 && values.every((value) => typeof value === "number");
    const choices = [[0, "none"], ...MODULI.map((modulus) => [modulus, modulus])];
    const pick = (modulus) => {
      choice.modulus = modulus;
      redraw();
    };
    folding.replaceChildren(isFoldable ? chooser(`${label} modulo`, choices, 0, pick) : "");
  };
  const pickAxis = (axis) => {
    Object.assign(choice, { axis, modulus: 0 });
    offerModuli();
    redraw();
  };
  offerModuli();
  return [
    chooser(
      label,
      axes.map((axis) => [axis, axis]),
      choice.axis,
      pickAxis,
    ),
    folding,
  ];
}

function targetMap(target) {
  const cases = casesOf(target);
  const axes = [...new Set(cases.flatMap(({ values }) => [...values.keys()]))].filter(
    (axis) => ![BUILD_AXIS, ARCH_AXIS].includes(axis) || distinctValues(cases, axis).length > 1,
  );
  if (axes.length === 0) return [element("p", "muted", "This target has no axes.")];

  // It opens on the two axes that best tell failures from passes, or else on the first that vary.
  const merit = new Map(
    axes.map((axis) => [
      axis,
      distinctValues(cases, axis).length > 1 ? separation(cases, axis) : -Infinity,
    ]),
  );
  const [first, second = null] = [...axes]
    .sort((a, b) => merit.get(b) - merit.get(a) || 0)
    .slice(0, 2)
    .sort((a, b) => distinctValues(cases, b).length - distinctValues(cases, a).length);
  const across = { axis: first };
  const down = { axis: second };

  const grid = element("div", "scroll");
  const picked = element("div", "picked");
  const pick = (button, text, some) => {
    grid.querySelector("[aria-pressed]")?.removeAttribute("aria-pressed");
    button.setAttribute("aria-pressed", "true");
    picked.replaceChildren(element("h4", "", text), caseList(some, axes));
  };
  const redraw = () => {
    grid.replaceChildren(mapTable(cases, across, down, pick));
    picked.replaceChildren();
  };
  redraw();
  return [
    element(
      "div",
      "row",
      axisChoosers("across", across, axes, cases, redraw),
      second !== null && axisChoosers("up", down, axes, cases, redraw),
    ),
    grid,
    legend([
      ["all-pass", "all passed"],
      ["some-fail", "some failed"],
      ["all-fail", "all failed"],
      ["none-ran", "rejected or unchecked"],
      ["not-tried", "not in the sample"],
    ]),
    element(
      "p",
      "small muted",
      `A sample of ${counted(cases.length, "case")}, which favours the rarer verdicts. Click a cell to see its cases.`,
    ),
    picked,
  ];
}

function mapSection() {
  const targets = [...new Set(report.samples.map(({ target }) => target))];
  if (targets.length === 0) return [];
  const failing = faults.map(({ indices: [index] }) => report.findings[index].target);
  const first = failing.find((target) => targets.includes(target)) ?? targets[0];
  const body = element("div", "", targetMap(first));
  const show = (target) => body.replaceChildren(...targetMap(target));
  const heading =
    targets.length > 1
      ? chooser(
          "target",
          targets.map((target) => [target, target]),
          first,
          show,
        )
      : element("h3", "", first);
  return [element("div", "card", element("p", "", heading), body)];
}
