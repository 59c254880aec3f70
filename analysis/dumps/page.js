// Draws what `tailrace debug --json` prints.

// From the top of a timeline's bar to its bottom.
const STATE_NAMES = {
  nan: "NaN",
  inf_or_nan: "Inf or NaN",
  inf: "Inf",
  finite: "finite",
  unknown: "not measured",
};
const STATES = Object.keys(STATE_NAMES);
const NODE = { width: 232, height: 44, gapX: 18, gapY: 26, margin: 6 };

function stateKey(state) {
  return html("span", { class: `key ${state}` }, STATE_NAMES[state]);
}

function opType(value) {
  return value.op_type ?? (value.op_name === null ? "Unrecorded tensor" : "Unknown op");
}

function tensorName(value) {
  if (value.op_name !== null) return `${value.op_name}:${value.output_slot}`;
  return value.output_slot > 0 ? `output ${value.output_slot}` : "";
}

function opLabel(op) {
  return op.op_name === null ? opType(op) : `${opType(op)} ${op.op_name}`;
}

function place(frame) {
  return `${frame.file}:${frame.line}, in ${frame.function}`;
}

function verdict(run, state, heading, ...details) {
  return html(
    "section",
    { class: `card verdict ${state}` },
    html("h1", {}, heading),
    details,
    facts({
      Run: run.run_id,
      Mode: run.tensor_debug_mode,
      Executions: formatCount(run.executions),
      "Graph tensors": formatCount(run.graph_execution_traces),
      "Ops with bad values": formatCount(run.num_bad_ops),
      TensorFlow: run.tensorflow_version,
    }),
  );
}

function damageCard(damage) {
  const lines = damage.map((line) => html("p", {}, line));
  const heading = html("h2", {}, "The dump is damaged");
  return damage.length > 0 && html("section", { class: "card verdict inf" }, heading, lines);
}

function timelineCard(run, markedStates) {
  const periods = run.timeline;
  if (periods.length === 0) return null;
  const since = (period) => formatSeconds(period.wall_time - run.starting_wall_time);
  const first = periods.find((period) => markedStates.some((state) => period[state] > 0));
  const bar = (period) => {
    const states = STATES.filter((state) => period[state] > 0);
    const counts = states.map((state) => `${formatCount(period[state])} ${STATE_NAMES[state]}`);
    const title = `${since(period)}: ${opLabel(period)}\n${counts.join(", ")}`;
    const part = (state) => html("div", { class: state, style: `flex-grow: ${period[state]}` });
    return html("div", { class: period === first ? "period first" : "period", title }, states.map(part));
  };
  const used = STATES.filter((state) => periods.some((period) => period[state] > 0));
  return card(
    "Health timeline",
    html("div", { class: "timeline" }, periods.map(bar)),
    html(
      "div",
      { class: "axis faint" },
      html("span", {}, since(periods[0])),
      html("span", {}, used.reverse().map(stateKey)),
      html("span", {}, since(periods.at(-1))),
    ),
  );
}

function sourceView(value) {
  const line = (text, i) => {
    const number = value.source.first_line + i;
    return html("div", { class: number === value.line ? "current" : "" }, html("span", {}, number), text);
  };
  const calls = [...value.stack].reverse().map((frame, i) =>
    html("li", {}, html("span", { class: "faint" }, i === 0 ? "at " : "from "), html("code", {}, place(frame))));
  return html(
    "div",
    { class: value.state },
    html("p", {}, html("strong", {}, opType(value)), " ", html("code", {}, tensorName(value))),
    html("p", { class: "faint" }, value.summary),
    value.source === null
      ? html("p", { class: "faint" }, "The dump holds no source text for it.")
      : html("div", { class: "source" }, value.source.lines.map(line)),
    html("ul", { class: "calls" }, calls),
  );
}

// One row for each distance, with data flowing downwards.
function layOut(values) {
  const distances = [...new Set(values.map((value) => value.distance))].sort((a, b) => a - b);
  const rows = distances.map((distance) => values.filter((value) => value.distance === distance));
  const span = (count, size, gap) => count * (size + gap) - gap;
  const rowWidth = (row) => span(row.length, NODE.width, NODE.gapX);
  const width = Math.max(...rows.map(rowWidth)) + 2 * NODE.margin;
  const corners = new Map();
  rows.forEach((row, down) => row.forEach((value, across) => corners.set(value, {
    x: (width - rowWidth(row)) / 2 + across * (NODE.width + NODE.gapX),
    y: NODE.margin + down * (NODE.height + NODE.gapY),
  })));
  return { corners, width, height: span(rows.length, NODE.height, NODE.gapY) + 2 * NODE.margin };
}

function edge(from, to, state) {
  const [x1, y1] = [from.x + NODE.width / 2, from.y + NODE.height];
  const [x2, y2] = [to.x + NODE.width / 2, to.y];
  const bend = NODE.gapY * 0.7;
  const d = `M${x1} ${y1} C${x1} ${y1 + bend} ${x2} ${y2 - bend} ${x2} ${y2}`;
  return svg("g", { class: state }, svg("path", { d }), svg("circle", { cx: x2, cy: y2 - 2, r: 3 }));
}

function neighbourhoodCards(culprit) {
  const values = [culprit, ...culprit.neighbours];
  const { corners, width, height } = layOut(values);
  const source = html("div");
  const nodes = values.map((value) => html(
    "button",
    {
      class: `node ${value.state}${value === culprit ? " culprit" : ""}`,
      style: `left: ${corners.get(value).x}px; top: ${corners.get(value).y}px;
              width: ${NODE.width}px; height: ${NODE.height}px`,
      title: `${opLabel(value)}\n${value.summary}`,
      click: () => choose(value),
    },
    html("span", {}, html("strong", {}, opType(value)), " ", tensorName(value)),
    html("span", { class: "faint" }, value.summary),
  ));
  function choose(chosen) {
    nodes.forEach((node, i) => node.setAttribute("aria-pressed", values[i] === chosen));
    source.replaceChildren(sourceView(chosen));
  }
  choose(culprit);
  const edges = values.flatMap((value) =>
    value.inputs.map((i) => edge(corners.get(values[i]), corners.get(value), values[i].state)));
  const graph = html(
    "div",
    { class: "graph", style: `width: ${width}px; height: ${height}px` },
    svg("svg", { width, height }, edges),
    nodes,
  );
  const scroller = html("div", { class: "graph-scroll" }, graph);
  // The culprit is in the middle.
  requestAnimationFrame(() => scroller.scrollTo((width - scroller.clientWidth) / 2, 0));
  const hint = html("p", { class: "faint" }, "Choose an op to see its source.");
  return html("div", { class: "columns" }, card("Neighbourhood", scroller, hint), card("Source", source));
}

function badOpsCard(run) {
  const row = (op) => [
    formatSeconds(op.wall_time - run.starting_wall_time),
    stateKey(op.state),
    opType(op),
    op.op_name === null ? html("span", { class: "faint" }, "eager") : html("code", {}, op.op_name),
    formatCount(op.count),
  ];
  const more = run.num_bad_ops - run.bad_ops.length;
  return card(
    "Ops that gave an Inf or NaN, in time order",
    table(["First at", "First gave", "Op", "Name", "Times"], run.bad_ops.map(row)),
    more > 0 && html("p", { class: "faint" }, `and ${formatCount(more)} more`),
  );
}

function findingView(run, culprit, markedStates) {
  const where = [culprit.graphs.join(" \u203a "), culprit.file === null ? "" : place(culprit)];
  return [
    verdict(
      run,
      culprit.state,
      [`${opType(culprit)} `, html("code", {}, tensorName(culprit)), ` gave the first ${STATE_NAMES[culprit.state]}`],
      html("p", {}, culprit.summary),
      html("p", { class: "faint mono" }, where.filter(Boolean).join("  \u00b7  ")),
    ),
    timelineCard(run, markedStates),
    neighbourhoodCards(culprit),
    badOpsCard(run),
  ];
}

function runView(run) {
  if (run.first_inf_nan === null) {
    const hasValues = !["NO_TENSOR", "SHAPE"].includes(run.tensor_debug_mode);
    const top = hasValues
      ? verdict(run, "finite", "No Inf or NaN was recorded")
      : verdict(run, "unknown", "This mode records no values", html("p", {}, "Dump with FULL_HEALTH to find an Inf or NaN."));
    return [damageCard(run.damage), top, timelineCard(run, [])];
  }
  const labels = run.later_nan === null ? ["First bad value"] : ["First bad value", "First NaN"];
  const draw = (i) => i === 0
    ? findingView(run, run.first_inf_nan, ["inf", "inf_or_nan", "nan"])
    : findingView(run, run.later_nan, ["nan"]);
  return [damageCard(run.damage), tabs(labels, draw)];
}

function diffView({ first_run, second_run, agreed, parting }) {
  const heading = parting === null
    ? `The runs agree in all ${formatCount(agreed)} events that both recorded`
    : `The runs part after ${formatCount(agreed)} events: ${parting.reason}`;
  const side = (title, run, value) => card(
    title,
    html("p", { class: "faint mono" }, `${run.run_id} in ${run.folder}`),
    value === null ? html("p", {}, "It has no such event.") : sourceView(value),
  );
  return [
    html("section", { class: `card verdict ${parting === null ? "finite" : "inf"}` }, html("h1", {}, heading)),
    damageCard(second_run.damage),
    parting !== null && html(
      "div",
      { class: "columns" },
      side("First run", first_run, parting.first),
      side("Second run", second_run, parting.second),
    ),
  ];
}

const badSince = data.runs.map((run) => run.first_inf_nan?.wall_time ?? Infinity);
const runLabel = (run) => [html("span", { class: `key ${run.first_inf_nan?.state ?? "finite"}` }, `Run ${run.run_id}`)];
fill(main, {}, [
  data.diff ? diffView(data.diff) : null,
  tabs(data.runs.map(runLabel), (i) => runView(data.runs[i]), badSince.indexOf(Math.min(...badSince))),
]);
