// The sweep matrix: for each target or program, a cell for each build and arch.

function pointDots(points) {
  const dotOf = ({ config, verdict }) =>
    element("span", { class: `point ${verdict}`, title: `${configText(config)}: ${verdict}` });
  return points.length > 1 && element("div", "points", points.map(dotOf));
}

function matrixCell(cell) {
  if (!cell) return element("td", "");
  const linkOf = (index) =>
    element(
      "div",
      "",
      element("a", { href: `#${anchorOfFinding(index)}` }, report.findings[index].kind),
    );
  const work =
    cell.points.length > 0 || cell.cases > 1
      ? counted(cell.cases, "case")
      : counted(cell.launches, "launch", "launches");
  return element(
    "td",
    cell.verdict,
    (cell.verdict !== "failed" || cell.findings.length === 0) && element("b", "", cell.verdict),
    cell.findings.map(linkOf),
    element("div", "small muted", cell.reason ?? `${work}, ${cell.device}`),
    pointDots(cell.points),
  );
}

function matrixCard([subject, cells]) {
  const { sweep } = report;
  const builds = sweep.builds.filter((build) => cells.some((cell) => cell.build === build));
  const rowOf = (build) =>
    element(
      "tr",
      "",
      element("th", { scope: "row" }, build),
      sweep.archs.map((arch) =>
        matrixCell(cells.find((cell) => cell.build === build && cell.arch === arch)),
      ),
    );
  const headings = sweep.archs.map((arch) => element("th", { scope: "col" }, arch));
  const patternOf = ({ findings: [index], pattern }) =>
    element(
      "p",
      "",
      element("a", { href: `#${anchorOfFinding(index)}` }, report.findings[index].headline),
      pattern && [": ", element("b", "", pattern)],
    );
  const table = element(
    "table",
    "matrix",
    element("tr", "", element("th", ""), headings),
    builds.map(rowOf),
  );
  return element(
    "div",
    "card",
    element("h3", "", subject),
    element("div", "scroll", table),
    cells.some(({ points }) => points.length > 1) &&
      element("p", "small muted", "Each dot is one combination of compile-time values."),
    sweep.faults
      .filter((fault) => fault.subject === subject && fault.findings.length > 0)
      .map(patternOf),
  );
}

function matrixSection() {
  return [...groupBy(report.sweep?.cells ?? [], (cell) => cell.subject)].map(matrixCard);
}
