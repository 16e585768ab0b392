// Puts the page together. A section with nothing to say is left out.

function tableCard(headings, rows) {
  return rows.length > 0 ? [element("div", "card", listTable(headings, rows))] : [];
}

function missedSection() {
  const rowOf = (target) => [badge("failed", "error"), target];
  return tableCard(["", "target whose expected finding did not come"], report.missed.map(rowOf));
}

function uncheckedSection() {
  const rowOf = ({ what, count, reason, remedy }) => [what, grouped(count), reason, remedy];
  return tableCard(["what", "times", "why", "remedy"], report.unchecked.map(rowOf));
}

function notesSection() {
  const notes = report.notes.map((note) => element("p", "", note));
  return notes.length > 0 ? [element("div", "card", notes)] : [];
}

function targetsSection() {
  const rowOf = (target) => [
    target.target,
    target.build,
    target.skipped ? `skipped: ${target.skipped}` : grouped(target.cases),
    grouped(target.rejected),
    `${grouped(target.points_run)} of ${grouped(target.points)}`,
    grouped(target.corpus),
    target.seconds.toFixed(1),
    grouped(target.findings),
  ];
  const headings = [
    "target",
    "build",
    "cases",
    "rejected",
    "points",
    "corpus",
    "seconds",
    "findings",
  ];
  return tableCard(headings, report.targets.map(rowOf));
}

function replaysSection() {
  const rowOf = ({ file, verdict, counts_as, detail }) => [
    badge(counts_as, verdict),
    element("code", "", file),
    detail,
  ];
  return tableCard(["", "file", ""], report.replays.map(rowOf));
}

function suppressionsSection() {
  const rowOf = ({ file, line, rule, reason, findings }) => [
    element("code", "", `${file}:${line}`),
    element("code", "", rule),
    reason,
    findings === 0 ? "unused" : grouped(findings),
  ];
  return tableCard(["where", "rule", "reason", "findings"], report.suppressions.map(rowOf));
}

function pageHeader(sections) {
  const amount = (number) => number > 0 && grouped(number);
  const isProgram = "program" in report;
  const facts = termList("facts", [
    ["program", report.program],
    ["device", report.device === "gpu" && report.model ? report.model : report.device],
    ["arch", report.sweep ? report.sweep.archs.join(", ") : report.arch],
    ["cases", !isProgram && amount(report.cases)],
    ["rejected", amount(report.rejected)],
    ["launches", amount(report.launches)],
    ["launches skipped", amount(report.skipped.launches)],
    ["vendors' launches, out of scope", amount(report.vendor_launches ?? 0)],
    ["library calls", amount(report.library_calls ?? 0)],
    ["sites with no known object", amount(report.fallback_sites)],
    ["seed", report.seed?.toString()],
  ]);
  return element(
    "header",
    "",
    element("div", "muted", `tilefuzz ${report.tilefuzz}`),
    element(
      "h1",
      report.verdict,
      `${report.verdict[0].toUpperCase()}${report.verdict.slice(1)}: ${report.outcome}`,
    ),
    facts,
    report.checks.length > 0 && element("p", "small muted", `Checks: ${report.checks.join(", ")}`),
    element(
      "nav",
      "",
      sections.map(([id, title]) => element("a", { href: `#${id}` }, title)),
    ),
  );
}

function showPage() {
  const sections = [
    ["sweep", "Sweep matrix", matrixSection()],
    ["findings", "Findings", findingsSection()],
    ["missed", "Expected findings missed", missedSection()],
    ["unchecked", "Not checked", uncheckedSection()],
    ["notes", "Notes", notesSection()],
    ["map", "Pass/fail map", mapSection()],
    ["lines", "Lines never reached", linesSection()],
    ["targets", "Targets", targetsSection()],
    ["replays", "Replays", replaysSection()],
    ["suppressions", "Suppressions", suppressionsSection()],
  ].filter(([, , content]) => content.length > 0);
  const sectionOf = ([id, title, content]) =>
    element("section", { id }, element("h2", "", title), content);
  document.title = `tilefuzz: ${report.outcome}`;
  document.body.append(pageHeader(sections), element("main", "", sections.map(sectionOf)));
}

showPage();
