// Draws the charts with Plotly, which reads labels as markup: every name goes through `plain`.
{
  const plain = (words) =>
    String(words).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const withUnit = (words, unit) => plain(unit ? `${words} (${unit})` : words);
  const SERIES = ["#18202c", "#cf2e3b", "#1f63c4", "#c2620a", "#0d8274", "#8a46c2"];
  const LANES = ["#c2620a", "#0d8274", "#1f63c4", "#8a46c2"];

  const axis = (title, more = {}) => ({
    title: { text: title, standoff: 8 },
    gridcolor: "#eef0f4",
    zeroline: false,
    automargin: true,
    fixedrange: matchMedia("(pointer: coarse)").matches, // a swipe must scroll the page
    ...more,
  });

  const plot = (target, traces, layout) =>
    Plotly.react(
      target,
      traces,
      {
        font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: colour("quiet") },
        margin: { l: 8, r: 8, t: 8, b: 8 },
        hovermode: "closest",
        showlegend: false,
        legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
        ...layout,
      },
      { responsive: true, displayModeBar: false },
    );

  function drawTimeline(target) {
    const { times, panels, events } = data.timelines[target.dataset.test];
    const named = Object.entries(events).filter(([, time]) => time !== null);
    named.sort((a, b) => a[1] - b[1]);
    panels.forEach((panel, index) => {
      const last = index === panels.length - 1;
      const signals = Object.entries(panel.signals);
      // Signals that are only ever on or off get a lane each, with a bar while they are on.
      const lanes = !panel.unit && signals.every(([, y]) => y.every((v) => [0, 1, null].includes(v)));
      const hue = (i) => (lanes ? LANES : SERIES)[i % (lanes ? LANES : SERIES).length];
      const key = signals.map(([name, y], i) => {
        const words = lanes && !y.includes(1) ? `${name}: never` : name;
        return element("span", {}, element("i", { style: `background: ${hue(i)}` }), words);
      });
      const title = element("b", {}, panel.unit ? `${panel.title} (${panel.unit})` : panel.title);
      const height = (lanes ? 16 * signals.length + 12 : index ? 70 : 140) + (last ? 38 : 0);
      const area = element("div", { style: `height: ${height}px` });
      const keyed = key.length > 1 || lanes;
      target.append(element("p", { className: "key" }, title, ...(keyed ? key : [])), area);
      const traces = signals.map(([name, y], i) => {
        const trace = { name: plain(name), mode: "lines", line: { color: hue(i), width: 1.8 } };
        if (!lanes) return { ...trace, x: times, y, hovertemplate: "%{y:.3~g}" };
        const x = times.flatMap((time, k) => (y[k] ? [time, times[k + 1] ?? time] : [null]));
        const line = { color: hue(i), width: 10 };
        return { ...trace, x, y: x.map((time) => (time === null ? null : -i)), line, hoverinfo: "name" };
      });
      plot(area, traces, {
        hovermode: "x",
        margin: { l: 36, r: 8, t: index ? 4 : 16, b: last ? 42 : 4 },
        xaxis: axis(last ? "Time (s)" : "", {
          range: [times[0], times.at(-1)],
          showticklabels: last,
          automargin: false,
          fixedrange: true,
        }),
        yaxis: axis("", {
          automargin: false,
          fixedrange: true,
          ...(lanes
            ? { range: [0.5 - signals.length, 0.5], dtick: 1, showticklabels: false }
            : { rangemode: "tozero", nticks: 4 }),
        }),
        shapes: named.map(([, x]) => ({
          type: "line", x0: x, x1: x, y0: 0, y1: 1, yref: "paper",
          line: { color: "#8a94a3", width: 1, dash: "dot" },
        })),
        annotations: (index ? [] : named).map(([, x], i) => ({
          x, y: 1, yref: "paper", yanchor: "bottom", showarrow: false,
          text: `<b>${String.fromCharCode(97 + i)}</b>`,
          yshift: i && x - named[i - 1][1] < 0.025 * (times.at(-1) - times[0]) ? -14 * (i % 3 || 3) : 0,
        })),
      });
    });
    const moments = named.map(([name, time], i) =>
      element("span", {}, element("b", {}, String.fromCharCode(97 + i)), ` ${name}, ${time.toFixed(2)} s`),
    );
    target.append(element("p", { className: "key" }, ...moments));
  }

  function drawProgress() {
    const { tests, failures, firsts } = data.progress;
    const curve = {
      x: tests,
      y: failures,
      mode: "lines",
      line: { shape: "hv", color: colour("ink"), width: 2 },
      fill: "tozeroy",
      fillcolor: "rgba(24, 32, 44, 0.05)",
      hovertemplate: "%{y} after %{x} tests<extra></extra>",
    };
    const marks = {
      x: firsts.map(([at]) => at),
      y: firsts.map(([, found]) => found),
      text: firsts.map((_, i) => String(i + 1)),
      mode: "markers+text",
      cliponaxis: false,
      textfont: { color: "#fff" },
      marker: { size: 20, color: firsts.map((_, i) => causeColour(i + 1)), line: { color: "#fff", width: 1 } },
      hovertemplate: "Cause %{text}, after %{x} tests<extra></extra>",
    };
    plot("progress", [curve, marks], {
      xaxis: axis("Tests run"),
      yaxis: axis("Unique failures", { rangemode: "tozero", dtick: failures.at(-1) < 6 ? 1 : undefined }),
    });
  }

  // The stretches of an axis that a rule's box allows.
  function stretches(box, along, [low, high]) {
    const bounds = along && Object.hasOwn(box, along.name) ? box[along.name] : {};
    if (!bounds.choices) return [[bounds.min ?? low, bounds.max ?? high]];
    return bounds.choices.map((choice) => along.choices.indexOf(choice)).map((i) => [i - 0.45, i + 0.45]);
  }

  function drawMap(target, x, y) {
    // Choices are spread a little, so that dots do not hide each other.
    const spread = (row, step) => 0.7 * (((row * step) % 1) - 0.5);
    const at = (along, row, step) =>
      !along ? spread(row, step) : along.choices ? along.values[row] + spread(row, step) : along.values[row];
    const range = (along) => {
      if (!along) return [-0.5, 0.5];
      const [low, high] = along.range;
      const pad = along.choices ? 0.5 : 0.03 * (high - low);
      return [low - pad, high + pad];
    };
    const scale = (along) =>
      axis(along ? withUnit(along.words, along.unit) : "", {
        range: range(along),
        visible: Boolean(along),
        ...(along?.choices && { tickvals: along.choices.map((_, i) => i), ticktext: along.choices.map(plain) }),
      });
    const { verdict, cause, id } = data.tests;
    const kinds = [
      ["pass", "#b9c7d7", (r) => verdict[r] === "pass"],
      ["false_fail", "#e9c477", (r) => verdict[r] === "false_fail"],
      ["no verdict", colour("invalid"), (r) => verdict[r] === "error" || verdict[r] === "invalid"],
      ["fail", colour("fail"), (r) => verdict[r] === "fail" && !cause[r], true],
      ...data.causes.map((_, i) => [`cause ${i + 1}`, causeColour(i + 1), (r) => cause[r] === i + 1, true]),
    ];
    const traces = kinds.map(([name, color, belongs, failing]) => {
      const own = rows.filter(belongs);
      return {
        name,
        x: own.map((r) => at(x, r, 0.7548776662)),
        y: own.map((r) => at(y, r, 0.569840291)),
        text: own.map((r) => plain(id[r])),
        mode: "markers",
        marker: { color, size: failing ? 7 : 5, line: { color: "#fff", width: failing ? 0.6 : 0 } },
        hovertemplate: "Test %{text}",
      };
    });
    const shapes = data.causes.flatMap((boxes, i) =>
      boxes
        .filter((box) => !Object.values(box).some((bounds) => bounds.sum)) // that is no rectangle
        .filter((box) => {
          const shown = [x, y].filter((along) => along && Object.hasOwn(box, along.name)).length;
          return shown && shown >= Math.min(2, Object.keys(box).length);
        })
        .flatMap((box) =>
          stretches(box, x, range(x)).flatMap(([x0, x1]) =>
            stretches(box, y, range(y)).map(([y0, y1]) => ({
              type: "rect", x0, x1, y0, y1, layer: "below",
              fillcolor: `${causeColour(i + 1)}18`,
              line: { color: `${causeColour(i + 1)}80`, width: 1 },
            })),
          ),
        ),
    );
    const drawn = traces.filter((trace) => trace.x.length);
    plot(target, drawn, { xaxis: scale(x), yaxis: scale(y), shapes, showlegend: true });
  }

  function addMap(pair) {
    const axes = data.axes.filter((along) => along.varies);
    const area = element("div", { className: "plot" });
    const [x, y] = pair.map((name) => {
      const options = axes.map((along) => element("option", { selected: along.name === name }, along.name));
      return name === null ? null : element("select", {}, ...options);
    });
    const draw = () => drawMap(area, axes[x.selectedIndex], y && axes[y.selectedIndex]);
    const labels = [element("label", {}, "Across", x), ...(y ? [element("label", {}, "Up", y)] : [])];
    const controls = element("div", { className: "controls", onchange: draw }, ...labels);
    document.getElementById("maps").append(element("div", { className: "card" }, controls, area));
    return draw;
  }

  function drawClusters(target) {
    const { id, label, x, y, variance } = data.clusters;
    const shade = (l) => (l < 0 ? colour("invalid") : `hsl(${(205 + l * 137.5) % 360}, 45%, 45%)`);
    const trace = {
      x,
      y,
      text: id.map((test, i) => `Test ${plain(test)}, ${label[i] < 0 ? "noise" : `cluster ${label[i] + 1}`}`),
      mode: "markers",
      marker: { color: label.map(shade), size: 7, line: { color: "#fff", width: 0.6 } },
      hovertemplate: "%{text}<extra></extra>",
    };
    const [xaxis, yaxis] = variance.map((share, i) =>
      axis(`Component ${i + 1}, ${Math.round(100 * share)}% of variance`),
    );
    plot(target, [trace], { xaxis, yaxis });
  }

  document.querySelectorAll(".timeline").forEach(drawTimeline);
  drawProgress();
  data.maps.map(addMap).forEach((draw) => draw()); // all are placed first, so each knows its width
  document.querySelectorAll("#plane").forEach(drawClusters);
}
