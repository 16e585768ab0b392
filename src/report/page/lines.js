// The source lines that have code in some kernel, and that no launch reached.

const FILES_OPEN = 3;

function unreachedExcerpt({ file, reached, unreached }) {
  const { lines } = sourceOf(file);
  const marks = new Map([
    ...reached.map((number) => [number, "reached"]),
    ...unreached.map((number) => [number, "unreached"]),
  ]);
  const isNearUnreached = (number) =>
    range(2 * EXCERPT_RADIUS + 1).some(
      (k) => marks.get(number - EXCERPT_RADIUS + k) === "unreached",
    );
  const shown = Object.keys(lines)
    .map(Number)
    .filter(isNearUnreached)
    .map((number) => ({ number, text: lines[number], mark: marks.get(number) }));
  const unquoted = unreached.filter((number) => !(number in lines));
  return [
    shown.length > 0 && excerpt(shown),
    unquoted.length > 0 && element("p", "code", `Not quoted: ${membersText("line", unquoted)}`),
  ];
}

function fileCard(lines, index) {
  const total = lines.reached.length + lines.unreached.length;
  const summary = element(
    "summary",
    "",
    element("code", "", sourceOf(lines.file).name),
    " ",
    badge(
      "incomplete",
      `${grouped(lines.unreached.length)} of ${counted(total, "line")} never reached`,
    ),
  );
  const attributes = { class: "card", ...(index < FILES_OPEN && { open: "" }) };
  return element("details", attributes, summary, unreachedExcerpt(lines));
}

function linesSection() {
  if (report.lines.length === 0) return [];
  const isOutside = ({ file }) => sourceOf(file).name.startsWith("/");
  const files = [...report.lines].sort((a, b) => isOutside(a) - isOutside(b));
  const partial = files.filter(({ unreached }) => unreached.length > 0);
  const whole = files.filter(({ unreached }) => unreached.length === 0);
  const sum = (key) => files.reduce((total, lines) => total + lines[key].length, 0);
  const what =
    report.device === "gpu" && !report.cpu_cases
      ? "that access memory"
      : "that have code in a kernel";
  const summary =
    `Of the ${counted(sum("reached") + sum("unreached"), "line")} ${what}, ` +
    (partial.length > 0
      ? `${grouped(sum("unreached"))} never ran, and so went unchecked.`
      : "all ran.");
  const wholeRow = ({ file, reached }) => [
    element("code", "", sourceOf(file).name),
    grouped(reached.length),
  ];
  return [
    element("p", "muted", summary),
    partial.map(fileCard),
    whole.length > 0 &&
      element(
        "details",
        "card",
        element("summary", "", `${counted(whole.length, "file")} in which every line was reached`),
        listTable(["file", "lines"], whole.map(wholeRow)),
      ),
  ];
}
