// A citation in its document, beside the chat.

import { call } from "./api.js";
import { $, count, fill, make, say, updateCover } from "./dom.js";
import { drawTable, whereabouts } from "./reply.js";

let opener = null;
let request = null;
let isPrepared = false;

/** Starts the server's PDF renderer at the first sight of a PDF, so that it is ready for a click. */
export function prepareFor(names) {
  if (isPrepared || !names.some((name) => /\.pdf$/i.test(name))) return;
  isPrepared = true;
  call("POST", "viewer");
}

function drawBlock(block) {
  if (block.kind === "table") return drawTable(block);
  const [before, quote, after] = block.parts.map((part) => (block.kind === "list" ? part.replace(/^( *)[-*] /gm, "$1• ") : part));
  const tag = block.kind === "code" ? "pre" : `p.${block.kind}`;
  return make(tag, { dir: "auto" }, before, quote && make("mark", quote), after);
}

function drawPage({ picture, width, height, number, boxes }) {
  const marks = boxes.map((box) => {
    const [left, top, width, height] = box.map((share) => `${100 * share}%`);
    const mark = make("span.box");
    Object.assign(mark.style, { left, top, width, height });
    return mark;
  });
  return make("div.sheet", make("img", { src: picture, width, height, alt: `Page ${number}. The cited text follows.` }), marks);
}

function draw(view, path, isTurned) {
  const { page } = view;
  const text = view.blocks.map(drawBlock);
  say($("viewer-title"), view.title);
  $("paging").hidden = !page;
  if (page) {
    say($("page-number"), `${page.number} / ${page.count}`);
    for (const [id, number] of [["previous", page.number - 1], ["next", page.number + 1]]) {
      $(id).ariaDisabled = number < 1 || number > page.count;
      $(id).onclick = () => $(id).ariaDisabled === "false" && load(path, number);
    }
  }
  const isUnmarked = page && !page.boxes.length && !isTurned;
  const link = view.url && make("a", { href: view.url, target: "_blank", rel: "noopener noreferrer" }, "Open the original");
  fill($("document"),
    make("p.hint", whereabouts(view), link && [" · ", link]),
    view.note && make("p.notice", view.note),
    isUnmarked && make("p.notice", `The quote could not be marked on this page: “${view.quote}”`),
    !page && view.heading && make("h3", view.heading.replaceAll(" > ", " › ")),
    view.rows_used > 0 && make("p.hint", view.rows_used < view.rows_in_all
      ? `${view.rows_used} of the ${count(view.rows_in_all, "row")} behind the answer:`
      : `The ${count(view.rows_used, "row")} behind the answer:`),
    page ? [drawPage(page), make("details", make("summary", "As text"), text)] : text);
  $("document").classList.toggle("all-used", view.rows_used > 0);
}

function showQuote() {
  $("document").scrollTop = 0;
  $("document").querySelector(".box, :scope > * > mark, :scope > .table .cited")?.scrollIntoView({ block: "center" });
}

async function load(path, page) {
  request?.abort();
  request = new AbortController();
  try {
    draw(await call("GET", path, { query: page && { page }, signal: request.signal }), path, Boolean(page));
  } catch (error) {
    if (error.name === "AbortError") return;
    say($("viewer-title"), "Citation");
    $("paging").hidden = true;
    fill($("document"), make("p.notice.bad", error.message));
  }
  $("viewer").hidden = false;
  opener.scrollIntoView({ block: "nearest" }); // the chat has just become narrower
  updateCover();
  showQuote();
  if (!page) $("viewer").focus({ preventScroll: true });
}

export function openViewer(path, button) {
  opener?.removeAttribute("aria-current");
  opener = button;
  opener.ariaCurrent = true;
  return load(path);
}

export function closeViewer() {
  request?.abort();
  const wasOpen = !$("viewer").hidden;
  $("viewer").hidden = true;
  updateCover();
  opener?.removeAttribute("aria-current");
  if (wasOpen) opener.focus();
}

$("close-viewer").onclick = closeViewer;
$("zoom").onclick = () => {
  $("zoom").ariaPressed = $("document").classList.toggle("zoomed");
  showQuote();
};
