// The notebook's sources: adding, listing, ticking and removing them.

import { call, session } from "./api.js";
import { $, ask, count, fill, make, say, showSide } from "./dom.js";
import { prepareFor } from "./viewer.js";

const PAGE_SIZE = 60;
const TYPING_MS = 120;
const KINDS = { url: "Web", upload: "Uploaded", file: "File" };

const ticked = new Map(); // names, by id
let state = null;
let limit = PAGE_SIZE;
let total = 0;
let listing = null;
let typing = 0;
let queue = Promise.resolve();
let step = ""; // what this page is waiting for

export const isChanging = () => Boolean(step);
export const chosen = () => ({ sources: [...ticked.keys()], since: $("since").value, until: $("until").value });

function showScope() {
  const { since, until } = chosen();
  const all = `${total > 2 ? "all " : ""}${count(total, "source")}`;
  const which = ticked.size === 1 ? [...ticked.values()][0] : ticked.size ? count(ticked.size, "source") : all;
  const dates = [since && `from ${since}`, until && `to ${until}`].filter(Boolean).join(" ");
  const caveat = state?.is_verified === false ? " Replies are not checked against them." : "";
  say($("scope"), total ? `Using ${which}${dates && `, dated ${dates}`}.${caveat}` : "");
  $("clear-scope").hidden = !ticked.size && !dates;
}

function clearScope() {
  ticked.clear();
  $("since").value = $("until").value = "";
  for (const box of $("sources").querySelectorAll("input")) box.checked = false;
  showScope();
}

function drawSource(source) {
  const box = make("input", { type: "checkbox", checked: ticked.has(source.id), id: `source-${source.id}` });
  box.onchange = () => {
    box.checked ? ticked.set(source.id, source.name) : ticked.delete(source.id);
    showScope();
  };
  const size = source.documents > 1 ? count(source.documents, "document") : count(source.passages, "passage");
  const about = make("span",
    make("span.name", source.name),
    make("span.hint", `${KINDS[source.kind]} · ${size}`),
    source.problems.map((problem) => make("span.error", problem)));
  const remove = make("button.quiet", { ariaLabel: `Remove ${source.name}`, title: "Remove" }, "×");
  remove.onclick = () => ask({
    title: `Remove ${source.name}?`,
    text: source.kind === "upload" ? "The uploaded copy is deleted too." : "The original stays where it is.",
    confirm: "Remove",
    isDangerous: true,
    act() {
      ticked.delete(source.id);
      change([[`Removing ${source.name}`, "DELETE", "sources", { json: { sources: [source.id] } }]]);
    },
  });
  return make("li", make("label", box, about), !state.is_fixed && remove);
}

async function listSources() {
  listing?.abort();
  listing = new AbortController();
  const found = await call("GET", "sources", { query: { words: $("find").value, limit }, signal: listing.signal });
  const focused = $("sources").contains(document.activeElement) && document.activeElement.id;
  total = found.total;
  prepareFor(found.sources.map(({ name }) => name));
  fill($("sources"), found.sources.map(drawSource));
  if (focused) $(focused)?.focus();
  say($("source-count"), total ? total.toLocaleString("en") : "");
  say($("tick-hint"), found.found ? "Tick sources to talk about only those." : "No source has such a name.");
  say($("more"), `Show more (${(found.found - found.sources.length).toLocaleString("en")} left)`);
  $("more").hidden = found.found <= found.sources.length;
  $("choosing").hidden = !total;
  $("refresh").hidden = !total || state.is_fixed;
  showScope();
}

function showProgress() {
  const progress = state?.progress;
  $("progress").hidden = !step && !progress;
  const [done, all] = progress ? [progress.sources_done, progress.sources_total] : [0, 0];
  const doing = all > 1 || !step ? progress && `Reading ${progress.source}` : step;
  const detail = progress?.step || (progress?.passages && count(progress.passages, "passage"));
  say($("progress-text"), [doing, detail].filter(Boolean).join(" · "));
  all > 1 ? ($("progress-bar").value = done / all) : $("progress-bar").removeAttribute("value");
}

export function showSources(next) {
  const isAnother = next.notebook !== state?.notebook;
  const isStale = isAnother || next.changes !== state.changes || next.documents !== state.documents;
  state = next;
  if (isAnother) {
    [limit, $("find").value] = [PAGE_SIZE, ""];
    fill($("report"));
    clearScope();
  }
  $("adding").hidden = state.is_fixed;
  say($("limit"), `or drop them here, up to ${state.max_upload_bytes / 1e6} MB each`);
  showProgress();
  if (isStale) listSources();
}

/** Runs requests one after another, each `[what it does, method, path, options, its subject]`, and reports. */
function change(requests) {
  const { notebook } = session;
  queue = queue.then(async () => {
    const totals = { added: 0, updated: 0, removed: 0, unchanged: 0 };
    const notes = [];
    fill($("report"));
    for (const [doing, method, path, options = {}, subject] of requests) {
      step = doing;
      showProgress();
      dispatchEvent(new Event("stale"));
      try {
        if (options.file?.size > state.max_upload_bytes) throw new Error(`It is over the limit of ${state.max_upload_bytes / 1e6} MB.`);
        const report = await call(method, path, { ...options, query: { ...options.query, notebook } });
        for (const kind in totals) totals[kind] += report[kind];
        notes.push(report.failures.map((note) => make("p.error", note)), report.warnings.map((note) => make("p", note)));
        if (options.json?.url && !report.unread) $("url").value = "";
      } catch (error) {
        notes.push(make("p.error", subject && `${subject}: `, error.message));
      }
    }
    step = "";
    showProgress();
    const summary = Object.entries(totals).filter(([, number]) => number).map(([kind, number]) => `${number.toLocaleString("en")} ${kind}`);
    const dismiss = make("button.quiet", { ariaLabel: "Dismiss", onclick: () => fill($("report")) }, "×");
    fill($("report"), make("div.outcome", make("div", make("p", `${summary.join(", ") || "Nothing changed"}.`), notes), dismiss));
    dispatchEvent(new Event("stale"));
  });
}

function upload(files) {
  if (!files.length || state.is_fixed) return;
  showSide(true); // where the progress is
  change(files.map((file, index) => {
    const doing = `Reading ${file.name}${files.length > 1 ? ` (${index + 1} of ${files.length})` : ""}`;
    return [doing, "PUT", "sources", { file, query: { name: file.name } }, file.name];
  }));
}

/** The files of a dropped file or folder, less those that are hidden. */
async function filesIn(entry) {
  if (entry.isFile) return [await new Promise((resolve, reject) => entry.file(resolve, reject))];
  const [reader, files] = [entry.createReader(), []];
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    for (const inner of batch.filter(({ name }) => !name.startsWith("."))) files.push(...(await filesIn(inner)));
  }
  // Named by their folders too, so that two README files don't replace each other.
  return files.map((file) => new File([file], `${entry.name} › ${file.name}`));
}

const carriesFiles = (event) => event.dataTransfer.types.includes("Files");
addEventListener("dragover", (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  document.body.classList.toggle("dragging", !state.is_fixed);
});
addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dragging"));
addEventListener("drop", async (event) => {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
  const found = items.map((item) => (item.webkitGetAsEntry()?.isDirectory ? filesIn(item.webkitGetAsEntry()) : item.getAsFile()));
  upload((await Promise.all(found)).flat());
});

$("choose").onclick = () => $("files").click();
$("files").onchange = () => {
  upload([...$("files").files]);
  $("files").value = "";
};
$("add-url").onsubmit = (event) => {
  event.preventDefault();
  const typed = $("url").value.trim();
  const url = /^[\w-]+(\.[\w-]+)+(\/|$)/.test(typed) ? `https://${typed}` : typed;
  change([["Fetching the address", "POST", "sources", { json: { url } }]]);
};
$("refresh").onclick = () => change([["Refreshing", "POST", "sources/refresh"]]);
$("find").oninput = () => {
  limit = PAGE_SIZE;
  clearTimeout(typing);
  typing = setTimeout(listSources, TYPING_MS);
};
$("more").onclick = () => ((limit += 4 * PAGE_SIZE), listSources());
$("since").onchange = $("until").onchange = showScope;
$("clear-scope").onclick = () => (clearScope(), $("message").focus());
