// The table of tests: sorted by any column, filtered by verdict or cause, shown page by page.
{
  const PAGE = 15;
  const tests = data.tests;
  const numeric = tests.id.every((id) => /^\d+$/.test(id));
  const columns = [
    { title: "id", key: (r) => (numeric ? Number(tests.id[r]) : tests.id[r]), show: (r) => tests.id[r] },
    { title: "verdict", key: (r) => tests.verdict[r], show: (r) => tests.verdict[r], dot: true },
    { title: "cause", key: (r) => tests.cause[r] || null, show: (r) => String(tests.cause[r] || "") },
    { title: "margin", key: (r) => tests.margin[r], show: (r) => showNumber(tests.margin[r]), number: true },
    ...data.axes.map((axis) => ({
      title: axis.name,
      key: (r) => axis.values[r],
      show: (r) => showValue(axis, r),
      number: !axis.choices,
    })),
  ].filter((column) => rows.some((r) => column.key(r) !== null));
  const filters = [
    ["all scenarios", () => true],
    ...[...new Set(tests.verdict)].sort().map((v) => [v, (r) => tests.verdict[r] === v]),
    ...data.causes.map((_, i) => [`cause ${i + 1}`, (r) => tests.cause[r] === i + 1]),
  ];
  const table = document.getElementById("table");
  const filter = document.getElementById("filter");
  const more = document.getElementById("more");
  let sorted = columns.find((column) => column.number && column.title === "margin") ?? columns[0];
  let direction = 1;
  let limit = PAGE;

  const compare = (a, b) => {
    const [x, y] = [sorted.key(a), sorted.key(b)];
    if (x === null || y === null) return (x === null) - (y === null); // empty cells go last
    return direction * ((x > y) - (x < y));
  };

  const cell = (column, row) =>
    element(
      "td",
      { className: column.number ? "number" : "" },
      ...(column.dot ? [element("i", { className: tests.verdict[row] })] : []),
      column.show(row),
    );

  const draw = () => {
    const chosen = rows.filter(filters[filter.selectedIndex][1]).sort(compare);
    const lines = chosen.slice(0, limit);
    table.tBodies[0].replaceChildren(
      ...lines.map((row) => element("tr", {}, ...columns.map((column) => cell(column, row)))),
    );
    for (const column of columns) {
      column.heading.ariaSort = column !== sorted ? null : direction > 0 ? "ascending" : "descending";
    }
    document.getElementById("shown").textContent = `${lines.length} of ${chosen.length}`;
    more.hidden = lines.length === chosen.length;
  };

  for (const column of columns) {
    const onclick = () => {
      direction = column === sorted ? -direction : 1;
      sorted = column;
      draw();
    };
    const button = element("button", { type: "button", onclick }, column.title);
    column.heading = element("th", { className: column.number ? "number" : "" }, button);
  }
  table.tHead.append(element("tr", {}, ...columns.map((column) => column.heading)));
  filter.append(...filters.map(([name]) => element("option", {}, name)));
  filter.onchange = draw;
  more.onclick = () => {
    limit *= 4;
    draw();
  };
  draw();
}
