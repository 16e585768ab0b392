// Builds the page's elements. Text from the report only ever becomes a text node or an attribute's
// value, so nothing in a name or a source line is read as markup.

const report = JSON.parse(document.getElementById("report").textContent);

// Children that are null, false or empty strings are left out, and arrays are flattened.
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

// `attributes` may be just a class name. A function among them listens to the event of its name.
function element(tag, attributes, ...children) {
  const named = typeof attributes === "string" ? attributes && { class: attributes } : attributes;
  return filled(document.createElement(tag), named || {}, children);
}

function shape(tag, attributes, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function range(count) {
  return Array.from({ length: count }, (_, index) => index);
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function grouped(number) {
  return number.toLocaleString("en-US");
}

function counted(number, singular, plural = `${singular}s`) {
  return `${grouped(number)} ${number === 1 ? singular : plural}`;
}

// "lane 31", "lanes 0-7, 9".
function membersText(noun, members) {
  return `${noun}${members.length === 1 ? "" : "s"} ${runsText(members)}`;
}

function runsText(numbers) {
  const runs = [];
  for (const number of numbers) {
    if (runs.at(-1)?.last === number - 1) runs.at(-1).last = number;
    else runs.push({ first: number, last: number });
  }
  return runs.map(({ first, last }) => (first === last ? first : `${first}-${last}`)).join(", ");
}

function configText(config) {
  return Object.entries(config)
    .map(([axis, value]) => `${axis}=${value}`)
    .join(" ");
}

function badge(verdict, text = verdict) {
  return element("span", `badge ${verdict}`, text);
}

// `choices` are [value, text] pairs.
function chooser(label, choices, chosen, onChange) {
  const select = element(
    "select",
    { "aria-label": label, change: () => onChange(choices[select.selectedIndex][0]) },
    choices.map(([, text]) => element("option", "", String(text))),
  );
  select.selectedIndex = choices.findIndex(([value]) => value === chosen);
  return element("label", "small", element("span", "muted", `${label} `), select);
}

// `entries` are [class name, text] pairs.
function legend(entries) {
  const item = ([name, text]) => element("span", "", element("span", `swatch ${name}`), text);
  return element("div", "legend row", entries.filter(Boolean).map(item));
}

// `pairs` are [term, description] pairs. Those with no description are left out.
function termList(className, pairs) {
  const items = pairs
    .filter(([, description]) => description && description.length !== 0)
    .map(([term, description]) => [element("dt", "", term), element("dd", "", description)]);
  const wrap = className === "facts" ? (item) => element("div", "", item) : (item) => item;
  return element("dl", className, items.map(wrap));
}

function listTable(headings, rows) {
  const rowOf = (tag, cells) =>
    element(
      "tr",
      "",
      cells.map((cell) => element(tag, "", cell)),
    );
  const table = element(
    "table",
    "list",
    rowOf("th", headings),
    rows.map((row) => rowOf("td", row)),
  );
  return element("div", "scroll", table);
}

function sourceOf(file) {
  return Object.hasOwn(report.sources, file) ? report.sources[file] : { name: file, lines: {} };
}

// `lines` are {number, text, mark}. A gap in the numbers is shown as one.
function excerpt(lines) {
  const rowOf = (number, text, mark) =>
    element("div", mark ?? "", element("span", "number", number), text);
  const rows = lines.map(({ number, text, mark }, i) => [
    i > 0 && number > lines[i - 1].number + 1 && rowOf("⋮", ""),
    rowOf(number, text, mark),
  ]);
  return element("div", "excerpt code", rows);
}
