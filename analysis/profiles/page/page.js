// Draws what `tailrace profile --json` prints, and each rank's timeline.

const { report, timelines } = data;
const MOST_BARS = 120;
const MOST_HEAT_COLUMNS = 32;

// From the bottom of a step's bar to its top.
const STEP_PARTS = [
  ["computing", "computing", (step) => step.computing_us - step.overlapped_us],
  ["overlapped", "computing and communicating", (step) => step.overlapped_us],
  ["exposed", "exposed communication", (step) => step.exposed_us],
  ["free", "free", (step) => step.free_us],
];
const HEAT_MEASURES = {
  Computing: (step) => step.computing_us,
  "Exposed communication": (step) => step.exposed_us,
  Free: (step) => step.free_us,
  "Whole step": stepSpan,
};
const TIME_COLUMNS = [
  numberColumn("Calls", "count", formatCount),
  numberColumn("Total", "total_us"),
  numberColumn("Average", "avg_us"),
];
const RATE_COLUMNS = [
  numberColumn("GFLOP/s", "gflops_per_s", significant),
  numberColumn("GB/s", "gb_per_s", significant),
];

const rankPicker = html(
  "select",
  { "aria-label": "Rank", change: () => showRank(rankPicker.selectedIndex) },
  report.ranks.map((rank) => html("option", {}, rank.label)),
);
const rankView = html("div", { class: "stack" });

function stepSpan(step) {
  return step.computing_us + step.exposed_us + step.free_us;
}

function mean(items, measure) {
  return sum(items.map(measure)) / items.length;
}

function stepsLabel(ids) {
  if (ids[0] === null) return "whole run";
  return ids.length === 1 ? `step ${ids[0]}` : `steps ${ids[0]} to ${ids.at(-1)}`;
}

function findingsCard() {
  const texts = report.findings.map((finding) => finding.text);
  const [first = "The profile holds no times", ...others] = texts;
  const producers = new Set(report.ranks.map((rank) => rank.producer).filter(Boolean));
  const steps = report.ranks.flatMap((rank) => rank.steps);
  const peak = largest(report.ranks.map((rank) => rank.peak_memory_bytes ?? 0));
  return html(
    "section",
    { class: "card verdict findings" },
    html("h1", {}, first),
    others.map((text) => html("p", {}, text)),
    facts({
      ...(report.ranks.length > 1 && { Ranks: formatCount(report.ranks.length) }),
      ...(steps.length > 0 && {
        Steps: formatCount(largest(report.ranks.map((rank) => rank.steps.length))),
        "Average step": formatMicros(mean(steps, stepSpan)),
      }),
      ...(peak > 0 && { "Peak memory": formatBytes(peak) }),
      ...(producers.size > 0 && { "Recorded by": [...producers].join(", ") }),
    }),
  );
}

function warningsCard() {
  const all = [...report.warnings, ...report.ranks.flatMap((rank) => rank.warnings)];
  const warnings = [...new Set([...all, ...timelines.map((sketch) => sketch.damage)])];
  const lines = warnings.filter(Boolean).map((warning) => html("p", {}, warning));
  const heading = html("h2", {}, "Warnings");
  return lines.length > 0 && html("section", { class: "card verdict warnings" }, heading, lines);
}

function diffCard({ path, per, totals, ops }) {
  const ratio = (row) => (row.us > 0 && row.other_us > 0 ? row.other_us / row.us : null);
  const columns = [
    numberColumn("This run", "us"),
    numberColumn("The other", "other_us"),
    numberColumn("The other / this", ratio, (value) => `${significant(value)}×`),
  ];
  const known = totals.filter((total) => total.us || total.other_us);
  const tables = [
    sortableTable([textColumn("Time", "name"), ...columns], known),
    sortableTable([textColumn("Type", "type"), ...columns], ops),
  ];
  const other = html("p", { class: "faint" }, `The other run is ${path}`);
  return card(`Comparison, per ${per}`, other, html("div", { class: "columns" }, tables));
}

function heatMap(measure) {
  const ids = new Set(report.ranks.flatMap((rank) => rank.steps.map((step) => step.step)));
  const groups = groupsOf([...ids].sort((a, b) => a - b), MOST_HEAT_COLUMNS);
  const values = report.ranks.map((rank) => {
    const byId = new Map(rank.steps.map((step) => [step.step, step]));
    return groups.map((group) => mean(group.map((id) => byId.get(id)).filter(Boolean), measure));
  });
  const known = values.flat().filter(Number.isFinite);
  const [least, most] = [-largest(known.map((value) => -value)), largest(known)];
  // A spread of a few percent is noise, and stays pale.
  const spread = Math.max(most - least, most / 5);
  const hasRoom = groups.length <= 12 && report.ranks.length <= 16;

  const rows = report.ranks.map((rank, index) => {
    const cells = values[index].map((value, i) => {
      const text = Number.isFinite(value) ? formatMicros(value) : "no data";
      const heat = (value - least) / spread || 0;
      const style = Number.isFinite(value) ? `--heat: ${8 + 72 * heat}%` : "";
      const title = `${rank.label}, ${stepsLabel(groups[i])}: ${text}`;
      return html("span", { class: "cell", style, title }, hasRoom && text);
    });
    const kind = index === report.slow_rank ? "label slow" : "label";
    const label = html("span", { class: kind, title: rank.path }, rank.label);
    return html("button", { class: "row", click: () => showRank(index) }, label, cells);
  });
  const scale = `${formatMicros(least)} (pale) to ${formatMicros(least + spread)} (dark)`;
  return [html("div", { class: hasRoom ? "heat" : "heat dense" }, rows), stepAxis(groups, scale)];
}

function stepAxis(groups, middle) {
  const last = groups.length > 1 ? stepsLabel(groups.at(-1)) : "";
  const parts = [stepsLabel(groups[0]), middle, last].map((part) => html("span", {}, part));
  return html("div", { class: "axis faint" }, parts);
}

function heatMapCard() {
  if (report.ranks.length < 2 || report.ranks.every((rank) => !rank.steps.length)) return null;
  const draw = (i) => [html("div", {}, heatMap(Object.values(HEAT_MEASURES)[i]))];
  return card("Ranks by step", tabs(Object.keys(HEAT_MEASURES), draw));
}

function collectivesCard() {
  const columns = [
    textColumn("Collective", "name", (name) => nameCell(name)),
    numberColumn("Step", "step", String),
    numberColumn("Ranks", "participants", formatCount),
    numberColumn("Last to come", "late_rank", (index) => report.ranks[index].label),
    numberColumn("The others waited", "total_wait_us"),
    numberColumn("Longest wait", "longest_wait_us"),
  ];
  return tableCard("Waits in collectives", columns, report.collectives, 3);
}

// choose(steps) is called for a click on a bar.
function stepsCard(steps, choose) {
  if (steps.length === 0) return null;
  const groups = groupsOf(steps, MOST_BARS);
  const ids = groups.map((group) => group.map((step) => step.step));
  const longest = largest(groups.map((group) => mean(group, stepSpan)));
  const parts = STEP_PARTS.filter(([, , measure]) => steps.some((step) => measure(step) > 0));
  const isWide = groups.length <= 8;

  const bars = groups.map((group, i) => {
    const total = formatMicros(mean(group, stepSpan));
    const lines = parts.map(([, name, measure]) => `${name} ${formatMicros(mean(group, measure))}`);
    const title = [`${stepsLabel(ids[i])}: ${total}`, ...lines].join("\n");
    const pieces = parts.map(([kind, , measure]) => {
      const percent = (100 * mean(group, measure)) / longest || 0;
      return html("i", { class: kind, style: `flex-basis: ${percent}%` });
    });
    const bar = html("span", { class: "bar" }, pieces);
    const row = [html("span", {}, stepsLabel(ids[i])), bar, html("span", {}, total)];
    return html("button", { title, click: () => choose(group) }, isWide ? row : bar);
  });
  const keys = parts.map(([kind, name]) => html("span", { class: `key ${kind}` }, name));
  const legend = isWide
    ? html("div", { class: "axis faint" }, html("span", {}, keys))
    : stepAxis(ids, [...keys, `tallest ${formatMicros(longest)}`]);
  return card("Steps", html("div", { class: isWide ? "steps wide" : "steps" }, bars), legend);
}

function describeNodes(ranks) {
  const nodes = ranks.flatMap((rank) => rank.nodes);
  const byEvent = new Map(nodes.reverse().map((node) => [`${node.name}:${node.type}`, node]));
  return (name) => {
    const node = byEvent.get(name);
    const rate = node?.gflops_per_s && `${significant(node.gflops_per_s)} GFLOP/s on average`;
    return [node?.shapes, rate].filter(Boolean);
  };
}

// Gives the card, and a function that shows some of the rank's steps in it.
function timelineCard(index) {
  const hasTracks = (i) => timelines[i].tracks.length > 0;
  if (!hasTracks(index)) return [null, () => {}];
  const choices = [[index], [...timelines.keys()].filter(hasTracks)];
  const labels = [report.ranks[index].label, ...(choices[1].length > 1 ? ["All ranks"] : [])];
  let own = null;

  function draw(choice) {
    const chosen = choices[choice];
    const parts = chosen.map((i) => ({ label: report.ranks[i].label, sketch: timelines[i] }));
    const timeline = new Timeline(parts, describeNodes(chosen.map((i) => report.ranks[i])));
    if (choice === 0) own = timeline;
    const omitted = sum(parts.map(({ sketch }) => sketch.omitted));
    const note = `The grey strips stand for the ${formatCount(omitted)} shortest spans.`;
    const advice = " tailrace profile --trace exports them all.";
    return [timeline.node, omitted > 0 && html("p", { class: "faint" }, note, advice)];
  }
  const node = card("Timeline", tabs(labels, draw));

  function showSteps(steps) {
    const { first_step: origin } = timelines[index];
    if (origin === null || steps[0].start_us === null) return;
    if (!own.node.isConnected) node.querySelector("nav button").click();
    const end = steps.at(-1).start_us + stepSpan(steps.at(-1));
    own.showAround(origin + 1e3 * steps[0].start_us, origin + 1e3 * end);
    node.scrollIntoView({ block: "nearest" });
  }
  return [node, showSteps];
}

function tableCards(rank) {
  const total = sum(rank.ops.map((op) => op.total_us));
  const share = numberColumn("Share", (row) => (total ? row.total_us / total : null), shareCell);
  const longest = numberColumn("Longest", "max_us");
  const type = textColumn("Type", "type");
  const name = (title, key) => textColumn(title, key, (text) => nameCell(text));
  const fused = (node) => (node.fused?.length ? ["", "It stands for:", ...node.fused] : []);
  const shapes = (text) => html("div", { class: "shapes mono", title: text }, text);

  const ops = [type, textColumn("Core", "core"), share, ...TIME_COLUMNS, longest, ...RATE_COLUMNS];
  const nodes = [
    textColumn("Name", "name", (text, node) => nameCell(text, ...fused(node))),
    type,
    textColumn("Shapes", "shapes", shapes),
    ...TIME_COLUMNS,
    numberColumn("Threads", (node) => node.threads || null, String),
    ...RATE_COLUMNS,
  ];
  const gaps = [
    name("After", "after"),
    name("Before", "before"),
    numberColumn("Step", "step", String),
    numberColumn("Idle", "duration_us"),
  ];
  const apis = [name("Name", "name"), textColumn("Level", "level"), ...TIME_COLUMNS, longest];
  return [
    tableCard("Ops by type", ops, rank.ops),
    tableCard("Ops by name", nodes, rank.nodes),
    tableCard("Longest idle gaps", gaps, rank.gaps),
    tableCard("The host's calls", apis, rank.apis),
  ];
}

function showRank(index) {
  const rank = report.ranks[index];
  rankPicker.selectedIndex = index;
  const [timeline, showSteps] = timelineCard(index);
  const notes = rank.notes.map((note) => html("p", {}, note));
  rankView.replaceChildren();
  fill(rankView, {}, [
    html(
      "div",
      { class: "rank" },
      report.ranks.length > 1 && rankPicker,
      html("span", { class: "faint mono" }, rank.path),
    ),
    stepsCard(rank.steps, showSteps),
    timeline,
    tableCards(rank),
    notes.length > 0 && card("Notes", notes),
  ]);
}

main.replaceChildren();
fill(main, {}, [
  findingsCard(),
  warningsCard(),
  report.diff ? diffCard(report.diff) : null,
  heatMapCard(),
  collectivesCard(),
  rankView,
]);
if (report.ranks.length > 0) showRank(report.slow_rank ?? 0);
