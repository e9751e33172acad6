// Draws what web/charts.py describes, in the style sheet's colours. One range holds for all charts.
const root = document.documentElement;
const colour = (name) => getComputedStyle(root).getPropertyValue(`--${name}`).trim();
const DAY_MS = 86_400_000;

function trace({ name, kind, points }, at, chart) {
  const column = (index) => points.map((point) => point.at(index)), own = colour(`s${at % 6}`);
  const shared = { name, x: column(0), hovertext: column(-1), hoverinfo: name ? "x+text+name" : "x+text" };
  if (kind === "candles") {
    const tone = (which) => ({ line: { color: colour(which), width: 1 }, fillcolor: colour(which) });
    const [open, high, low, close] = [1, 2, 3, 4].map(column);
    return { ...shared, type: "candlestick", open, high, low, close, increasing: tone("up"), decreasing: tone("down"), showlegend: false };
  }
  const drawn = { ...shared, y: column(1), marker: { color: own }, showlegend: Boolean(name) };
  if (kind === "bars") return { ...drawn, type: "bar" };
  const shading = chart.band[1] === name && chart.series[at - 1]?.name === chart.band[0];
  return {
    ...drawn, type: "scatter", mode: kind === "points" ? "markers" : "lines",
    line: { color: own, width: at ? 1.3 : 1.9 }, fill: shading ? "tonexty" : "none", fillcolor: `${own}22`,
  };
}

// Events stand along the foot, on a scale of their own.
const marksTrace = (marks) => ({
  type: "scatter", mode: "markers", yaxis: "y2", x: marks.map((mark) => mark.x), y: marks.map(() => 0.03),
  hovertext: marks.map((mark) => mark.text), customdata: marks.map((mark) => mark.href), hoverinfo: "x+text",
  marker: { symbol: "triangle-up", size: 9, color: colour("warn") }, showlegend: false,
});

function layout(chart, traces) {
  const axis = { fixedrange: true, automargin: true, gridcolor: colour("line"), linecolor: colour("line"), zerolinecolor: colour("muted") };
  const largest = Math.max(...traces.flatMap((each) => each.y ?? each.high).map(Math.abs));
  const times = traces.flatMap((each) => each.x).map(Date.parse);
  const isFewDays = Math.max(...times) - Math.min(...times) < 5 * DAY_MS;
  return {
    margin: { t: 8, r: 8, b: 8, l: 8, pad: 4 }, paper_bgcolor: "#0000", plot_bgcolor: "#0000", dragmode: false,
    font: { family: getComputedStyle(document.body).fontFamily, size: 11, color: colour("muted") },
    hovermode: "x unified",
    hoverlabel: { bgcolor: colour("card"), bordercolor: colour("line"), font: { color: colour("ink"), size: 12 }, namelength: -1 },
    showlegend: traces.filter((each) => each.showlegend).length > 1,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", traceorder: "normal" },
    xaxis: {
      ...axis, type: chart.axis, showgrid: false, showline: true, zeroline: false, rangeslider: { visible: false },
      spikecolor: colour("muted"), spikethickness: -2, spikedash: "dot",
      ...(chart.axis === "date" && {
        hoverformat: "%Y-%m-%d", tickangle: 0, nticks: innerWidth < 736 ? 5 : 8,
        ...(isFewDays && { dtick: DAY_MS }),
        tickformatstops: [{ dtickrange: [null, 20 * DAY_MS], value: "%m-%d" }, { dtickrange: [20 * DAY_MS, null], value: "%Y-%m" }],
      }),
    },
    yaxis: {
      ...axis, autorange: chart.isReversed ? "reversed" : true,
      tickformat: chart.isFraction ? ",.1~%" : largest < 1e7 ? ",.4~f" : "", exponentformat: "B",
    },
    yaxis2: { overlaying: "y", range: [0, 1], visible: false, fixedrange: true },
  };
}

async function draw(plot) {
  const chart = JSON.parse(plot.dataset.chart);
  const buttons = [...plot.previousElementSibling.children];
  const chosen = buttons.find((button) => button.dataset.range === root.dataset.range) ?? buttons.at(-1);
  buttons.forEach((button) => button.setAttribute("aria-pressed", button === chosen));
  const days = Number(chosen?.dataset.days);
  const last = Math.max(...chart.series.flatMap((each) => each.points.map(([x]) => Date.parse(x))));
  const isShown = (x) => !days || Date.parse(x) >= last - days * DAY_MS;
  // Points are left out, not scrolled away, so that the vertical scale fits what is shown.
  const traces = chart.series.map((each, at) => trace({ ...each, points: each.points.filter(([x]) => isShown(x)) }, at, chart));
  const marks = chart.marks.filter((mark) => isShown(mark.x));
  const config = { displayModeBar: false, responsive: true, showTips: false };
  await Plotly.react(plot, marks.length ? [...traces, marksTrace(marks)] : traces, layout(chart, traces), config);
  plot.removeAllListeners("plotly_click");
  plot.on("plotly_click", ({ points }) => {
    const href = points.find((point) => point.customdata)?.customdata;
    if (href) location.assign(href);
  });
}

const drawAll = () => document.querySelectorAll(".plot").forEach(draw);
addEventListener("click", ({ target }) => {
  if (!target.matches(".ranges button")) return;
  const url = new URL(location.href);
  url.searchParams.set("range", root.dataset.range = target.dataset.range);
  history.replaceState(null, "", url);
  drawAll();
});
// A chart that was folded away had no width to be drawn in.
addEventListener("toggle", ({ target }) => target.querySelectorAll(".plot").forEach(Plotly.Plots.resize), true);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
drawAll();
