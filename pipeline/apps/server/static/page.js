// Starts the page and follows the server's state: the notebook, the models and the welcome.

import { UNREACHABLE, call, session } from "./api.js";
import { listConversations, restore, send, startAfresh, stop } from "./chat.js";
import { $, ask, count, fill, make, say, showProblem, showSide, updateCover } from "./dom.js";
import { isChanging, showSources } from "./sources.js";
import { closeViewer } from "./viewer.js";

const DEMO = ":demo";
const [BUSY_MS, IDLE_MS] = [300, 3000];

let state = null;
let timer = 0;
let latest = 0;
const drawn = new Map();

/** Draws again only what has changed, so that focus stays where it is. */
function whenChanged(draw, ...facts) {
  const key = JSON.stringify(facts);
  if (drawn.get(draw) !== key) draw(...facts);
  drawn.set(draw, key);
}

function showNotebooks(notebook, notebooks, isConfined) {
  fill($("notebook"), notebooks.map(([value, title]) => make("option", { value, selected: value === notebook }, title)));
  $("new-notebook").hidden = $("notebook").disabled = isConfined;
  $("rename-notebook").hidden = $("delete-notebook").hidden = isConfined || notebook.startsWith(":");
}

function showWelcome(documents, questions, isConfined, isFixed) {
  const offer = (text, onclick, selector = "button") => make(selector, { onclick }, text);
  let [title, text] = ["What would you like to know?", `Ask about your ${documents > 1 ? count(documents, "document") : "document"}. Each answer shows where it came from.`];
  let offers = questions.map((question) => offer(question, () => send(question)));
  if (questions.length) {
    [title, text] = ["Try it on an invented town", "This is the demo, and all fiction: a handbook and some news. Ask a question, then click a citation to see it in its document."];
  } else if (!documents) {
    [title, text] = ["Talk to your documents", "Add handbooks, papers, spreadsheets or feeds, and ask. Each answer shows the place it came from, or says that your sources don’t tell."];
    offers = [!isFixed && offer("Add files", () => $("files").click(), "button.primary"), !isConfined && offer("Try the demo", () => switchTo(DEMO))];
  }
  say($("welcome-title"), title);
  say($("welcome-text"), text);
  fill($("offers"), offers);
  $("welcome").hidden = false;
}

function showModels({ state, activities, error }) {
  const megabytes = (bytes) => Math.round(bytes / 1e6).toLocaleString("en");
  const retry = make("button", { onclick: () => call("POST", "models").then(update) }, "Try again");
  const steps = activities.map(({ text, done_bytes: value, total_bytes: max }) => make("div.step", { ariaLive: "off" },
    make("span", text, max > 0 && ` · ${megabytes(value)} of ${megabytes(max)} MB`),
    make("progress", { ariaLabel: text, ...(max > 0 && { max, value }) })));
  const waiting = steps.length ? "Getting the models ready, once only. You can add sources meanwhile." : "Loading the models…";
  const [heading = make("p")] = $("models").children;
  say(heading, error ? `The models could not be loaded. ${error}` : waiting);
  while (heading.nextSibling) heading.nextSibling.remove();
  $("models").append(...(heading.isConnected ? [] : [heading]), ...(error ? [retry] : steps));
  $("models").classList.toggle("bad", Boolean(error));
  $("models").hidden = state === "ready" || state === "not loaded";
}

function askForKey() {
  ask({
    title: "Enter the key",
    text: "This server asks for the key that it was started with, in GROUNDCHAT_SERVE_KEY.",
    confirm: "Open",
    value: "",
    type: "password",
    async act(key) {
      session.key = key;
      await call("GET", "state", { query: { notebook: "" } });
      sessionStorage.key = key;
      update();
    },
  });
}

async function update() {
  clearTimeout(timer);
  const number = ++latest;
  try {
    const next = await call("GET", "state");
    if (number !== latest) return;
    if (!state) restore(next.is_confined);
    state = next;
    if ($("problem").textContent === UNREACHABLE) showProblem();
    whenChanged(showNotebooks, state.notebook, state.notebooks, state.is_confined);
    whenChanged(showWelcome, state.documents, state.questions, state.is_confined, state.is_fixed);
    whenChanged(showModels, state.models);
    showSources(state);
  } catch (error) {
    if (number !== latest) return;
    if (error.status === 401) return askForKey();
    if (error.status === 410 || (!state && session.notebook)) return switchTo("");
    showProblem(error.message);
  }
  const isBusy = isChanging() || state?.progress || state?.models.state === "loading";
  if (!document.hidden) timer = setTimeout(update, isBusy ? BUSY_MS : IDLE_MS);
}

function switchTo(notebook) {
  session.notebook = sessionStorage.notebook = notebook;
  startAfresh();
  return update();
}

$("notebook").onchange = () => switchTo($("notebook").value);
$("new-notebook").onclick = () => ask({
  title: "New notebook",
  text: "A notebook keeps its sources apart from the others’.",
  confirm: "Create",
  value: "",
  act: (name) => call("POST", "notebooks", { json: { name } }).then(() => switchTo(name)),
});
$("rename-notebook").onclick = () => ask({
  title: "Rename the notebook",
  confirm: "Rename",
  value: state.notebook,
  act: (name) => call("PUT", "notebooks", { query: { notebook: state.notebook }, json: { name } }).then(() => switchTo(name)),
});
$("delete-notebook").onclick = () => ask({
  title: `Delete the notebook “${state.notebook}”?`,
  text: "Its sources are forgotten and its uploads deleted. Your own files stay.",
  confirm: "Delete",
  isDangerous: true,
  act: () => call("DELETE", "notebooks", { query: { notebook: state.notebook } }).then(() => switchTo("")),
});

const closeSide = () => (showSide(false), $("open-side").focus());
$("open-side").onclick = () => (showSide(true), $("close-side").focus());
$("close-side").onclick = closeSide;
addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || $("dialog").open) return;
  if (!$("viewer").hidden) closeViewer();
  else if ($("main").inert) closeSide();
  else stop();
});
addEventListener("resize", updateCover);
addEventListener("stale", update);
addEventListener("unhandledrejection", (event) => {
  if (event.reason.name !== "AbortError") showProblem(event.reason.message);
  event.preventDefault();
});
document.addEventListener("visibilitychange", () => !document.hidden && state && update().then(listConversations));
update();
