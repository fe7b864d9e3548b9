// Drawing a reply: its blocks, chart, citations and reasons.

import { make } from "./dom.js";

const MODES = { quoted: "Quoted", generated: "Worded from the source", computed: "Computed", abstained: "No answer found" };
const PLACES_SHOWN = 4;
const NUMBER = /^[-(£$€¥\s]*\d[\d.,\s]*[%)£$€]?$/;

const percent = (share) => `${Math.round(100 * share)}%`;

function copyButton(text, label) {
  const button = make("button.quiet.copy", { ariaLabel: label }, "Copy");
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      // Browsers offer the clipboard only on localhost and over HTTPS.
      document.addEventListener("copy", (event) => {
        event.clipboardData.setData("text/plain", text);
        event.preventDefault();
      }, { once: true });
      document.execCommand("copy");
    }
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  };
  return button;
}

export function drawTable({ columns, rows }) {
  const numeric = columns.map((_, column) => rows.every(({ cells }) => !cells[column] || NUMBER.test(cells[column])));
  const cell = (tag) => (text, column) => make(numeric[column] ? `${tag}.number` : tag, text);
  const line = ({ cells, cited }) => make(cited ? "tr.cited" : "tr", cells.map(cell("td")));
  const table = make("table", make("thead", make("tr", columns.map(cell("th")))), make("tbody", rows.map(line)));
  return make("div.table", { tabIndex: 0 }, table);
}

/** Items under an item that is indented less form a list of their own. */
function drawList(items, inline) {
  const list = make(items[0].marker === "•" ? "ul" : "ol", { role: "list" });
  while (items.length) {
    const item = items.shift();
    const end = items.findIndex(({ indent }) => indent <= item.indent);
    const inner = items.splice(0, end < 0 ? items.length : end);
    const body = make("div", inline(item.text), inner.length > 0 && drawList(inner, inline));
    list.append(make("li", make("span.marker", { ariaHidden: item.marker === "•" }, item.marker), body));
  }
  return list;
}

function drawBlock(block, inline) {
  if (block.kind === "list") return drawList([...block.items], inline);
  if (block.kind === "table") return drawTable(block);
  if (block.kind !== "code") return make("p", { dir: "auto" }, inline(block.text));
  return make("div.code", make("pre", { tabIndex: 0 }, make("code", block.text)), copyButton(block.text, "Copy code"));
}

function placed(selector, left, width) {
  const element = make(selector);
  element.style.left = `${100 * left}%`;
  if (width !== undefined) element.style.width = `${100 * width}%`;
  return element;
}

function drawBars({ figures }) {
  const values = figures.map(([, value]) => value);
  const low = Math.min(0, ...values);
  const range = Math.max(0, ...values) - low || 1;
  const digits = values.every(Number.isInteger) ? 0 : 2;
  const rows = figures.map(([label, value]) => [
    make("span.label", { title: label }, label),
    make("span.track", placed("span.fill", (Math.min(value, 0) - low) / range, Math.abs(value) / range)),
    make("span.number", value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits })),
  ]);
  return make("div.chart.bars", { role: "img", ariaLabel: "Bar chart of the figures in the reply" }, rows);
}

function drawTimeline({ events }) {
  const sorted = events.toSorted((one, other) => one.day - other.day);
  const [first, last] = [sorted[0], sorted.at(-1)];
  const dots = sorted.map(({ day, date, text }) =>
    Object.assign(placed("span.dot", (day - first.day) / (last.day - first.day)), { title: `${date}: ${text}` }));
  const ends = make("div.ends", make("span", first.date), make("span", last.date));
  const ariaLabel = `Timeline of ${events.length} events, from ${first.date} to ${last.date}`;
  return make("div.chart.timeline", { role: "img", ariaLabel }, make("div.axis", dots), ends);
}

export const whereabouts = ({ title, file, location, date }) => [file !== title && file, location, date].filter(Boolean).join(" · ");

function drawPlaces({ places, mode }, open) {
  const buttons = places.map((place, index) => {
    const before = places[index - 1];
    const isRepeat = mode !== "abstained" && place.location && before?.title === place.title && before.file === place.file;
    const button = make("button.place", { title: place.quote },
      make("span.badge", `${index + 1}`),
      make(isRepeat ? "span.unseen" : "span.name", place.title),
      make("span.where", isRepeat ? place.location : whereabouts(place)),
      mode === "abstained" && make("span.excerpt", place.quote));
    button.onclick = () => open(index, button);
    return button;
  });
  const rest = buttons.splice(buttons.length > PLACES_SHOWN + 1 ? PLACES_SHOWN : buttons.length);
  const more = make("button.quiet", `${rest.length} more`);
  more.onclick = () => (more.replaceWith(...rest), rest[0].focus());
  return [
    mode === "abstained" && make("p.hint", "Nearest, though not an answer:"),
    make(mode === "abstained" ? "div.places.nearest" : "div.places", buttons, rest.length > 0 && more),
  ];
}

function drawReasons({ query, verdict, program, timings, candidates }) {
  const time = Object.entries(timings).filter(([, ms]) => ms).map(([stage, ms]) => `${stage}\u00a0${Math.round(ms)}\u00a0ms`);
  const facts = [["Searched for", query], ["Outcome", verdict], ["Query", program && make("code", program)], ["Time", time.join(" · ")]];
  const rows = candidates.map(({ selection_score, text, title }) => ({
    cells: [percent(selection_score), text.length > 220 ? `${text.slice(0, 220)}…` : text, title],
  }));
  return make("div.reasons", { hidden: true },
    make("dl", facts.filter(([, value]) => value).map(([name, value]) => [make("dt", name), make("dd", value)])),
    rows.length > 0 && drawTable({ columns: ["Chance", "Candidate", "From"], rows }));
}

function drawFooter({ mode, why, text }) {
  if (mode === "social") return null;
  const isRated = mode !== "abstained" && typeof why?.confidence === "number";
  const sureness = isRated && make(why.confidence < 0.6 ? "span.unsure" : "span", `${percent(Math.min(why.confidence, 0.99))} sure`);
  const reasons = why && drawReasons(why);
  const toggle = why && make("button.quiet", { ariaExpanded: false }, "Why this answer");
  if (why) {
    toggle.onclick = () => {
      reasons.hidden = !reasons.hidden;
      toggle.ariaExpanded = !reasons.hidden;
      reasons.scrollIntoView({ block: "nearest" });
    };
  }
  const copy = mode !== "abstained" && copyButton(text, "Copy reply");
  return [make("div.about", make("span", MODES[mode]), sureness, toggle, copy), reasons];
}

/** `open(index, button)` shows one of the turn's places. */
export function drawReply(turn, open) {
  // A mark such as [2] becomes a link, unless the source itself wrote it.
  const inline = (text) => text.split(/(\[\d+\])/).map((part, position) => {
    const index = part.slice(1, -1) - 1;
    if (position % 2 === 0 || !turn.places[index] || turn.places.some(({ quote }) => quote.includes(part))) return part;
    const onclick = ({ target }) => open(index, target);
    return make("button.badge", { onclick, ariaLabel: `Citation ${index + 1}` }, `${index + 1}`);
  });
  return make("div.reply",
    turn.blocks.map((block) => drawBlock(block, inline)),
    turn.chart && (turn.chart.kind === "bars" ? drawBars : drawTimeline)(turn.chart),
    turn.warnings.map((warning) => make("p.notice", warning)),
    turn.places.length > 0 && drawPlaces(turn, open),
    drawFooter(turn));
}
