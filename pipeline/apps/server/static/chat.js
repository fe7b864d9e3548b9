// The conversation: sending and stopping, and keeping, resuming, exporting and deleting it.

import { call } from "./api.js";
import { $, ask, fill, make, say, showProblem, showSide } from "./dom.js";
import { drawReply } from "./reply.js";
import { chosen } from "./sources.js";
import { closeViewer, openViewer, prepareFor } from "./viewer.js";

let talk = { id: null, name: null, turns: [] };
let sending = null;
let canKeep = true;

function showHeader() {
  sessionStorage.talk = JSON.stringify({ id: talk.id, name: talk.name });
  say($("title"), talk.name ?? talk.turns[0]?.message ?? "New conversation");
  document.title = talk.name ? `${talk.name} · groundchat` : "groundchat";
  say($("keep"), talk.name ? "Rename" : "Keep");
  $("keep").hidden = !canKeep;
  $("delete").hidden = !talk.name;
  $("actions").hidden = !talk.name && !talk.turns.length;
  for (const button of $("conversations").querySelectorAll("button")) button.ariaCurrent = button.textContent === talk.name;
}

const drawMessage = (message) => make("p.message", { dir: "auto" }, make("span.unseen", "You: "), message);

function addTurn(turn, element = make("article", drawMessage(turn.message))) {
  const path = `talks/${talk.id}/turns/${talk.turns.length}/places`;
  element.append(drawReply(turn, (place, button) => openViewer(`${path}/${place}`, button)));
  talk.turns.push(turn);
  if (!element.isConnected) $("turns").append(element);
  prepareFor(turn.places.map(({ file }) => file));
}

function show({ id = null, name = null, turns = [] }) {
  sending?.abort();
  closeViewer();
  showProblem();
  talk = { id, name, turns: [] };
  fill($("turns"));
  for (const turn of turns) addTurn(turn);
  $("turns").lastChild?.scrollIntoView();
  showHeader();
}

const begin = (name) => call("POST", "talks", { json: { name: name ?? "" } });

/** The server holds a conversation from its first keystroke, which spares the first message a request. */
async function opened() {
  const current = talk;
  current.id ??= (await (current.opening ??= begin().finally(() => (current.opening = null)))).id;
}

export function startAfresh() {
  show({});
}

export async function listConversations() {
  const { names } = await call("GET", "conversations");
  const resume = async (name) => {
    show(await begin(name));
    showSide(false);
    $("message").focus();
  };
  fill($("conversations"), names.map((name) => make("li", make("button.quiet", { onclick: () => resume(name) }, name))));
  $("kept").hidden = !names.length;
  showHeader();
}

/** After a reload, the conversation is where it was. */
export async function restore(isConfined) {
  canKeep = !isConfined;
  const { id, name } = JSON.parse(sessionStorage.talk ?? "{}");
  if (id) show(await call("GET", `talks/${id}`).catch(() => (name ? begin(name) : {})).catch(() => ({})));
  await listConversations();
}

async function requestTurn(message, signal, onPiece) {
  await opened();
  const post = () => call("POST", `talks/${talk.id}/turns`, { json: { message, turns_shown: talk.turns.length, ...chosen() }, signal, onPiece });
  try {
    return await post();
  } catch (error) {
    if (error.status !== 410) throw error;
    talk.id = (await begin(talk.name)).id; // the server was restarted
    return post();
  }
}

function setSending(controller) {
  const hadFocus = $("composer").contains(document.activeElement);
  sending = controller;
  $("send").hidden = Boolean(sending);
  $("stop").hidden = !sending;
  if (hadFocus) $("message").focus();
}

export async function send(message) {
  if (sending || !message.trim()) return;
  const [asked, askedAs] = [talk, talk.id];
  const waiting = make("p.waiting", "Looking in your sources…");
  const element = make("article", drawMessage(message), waiting);
  showProblem();
  $("turns").append(element);
  element.scrollIntoView({ block: "end" });
  $("message").value = "";
  setSending(new AbortController());
  try {
    const { first, turns } = await requestTurn(message, sending.signal, (piece) => {
      // Hidden from screen readers, which will be read the whole reply.
      if (waiting.className === "waiting") Object.assign(fill(waiting), { className: "writing", ariaHidden: true });
      waiting.append(piece);
      element.scrollIntoView();
    });
    const isRestarted = talk.turns.length > 0 && askedAs !== talk.id;
    if (isRestarted || first !== talk.turns.length || turns.length > 1) {
      show(await call("GET", `talks/${talk.id}`)); // it was continued elsewhere, or begun again
      if (isRestarted && !talk.name) showProblem("The server was restarted, so this is a new conversation.");
    } else {
      waiting.remove();
      addTurn(turns[0], element);
      element.scrollIntoView();
      showHeader();
    }
  } catch (error) {
    element.remove();
    if (talk === asked) $("message").value ||= message; // nothing typed is lost
    if (error.name !== "AbortError") showProblem(error.message);
  } finally {
    setSending(null);
  }
}

export function stop() {
  sending?.abort();
}

$("composer").onsubmit = (event) => {
  event.preventDefault();
  send($("message").value);
};
$("message").onkeydown = (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  send($("message").value);
};
$("message").oninput = opened;
$("stop").onclick = stop;
$("new").onclick = () => (startAfresh(), $("message").focus());
$("keep").onclick = () => ask({
  title: talk.name ? "Rename the conversation" : "Keep the conversation",
  text: "It is saved after every reply, and the terminal can resume it by this name.",
  confirm: talk.name ? "Rename" : "Keep",
  value: talk.name ?? (talk.turns[0].message.match(/[\p{L}\p{N}]+/gu) ?? []).join(" ").slice(0, 50).trim(),
  async act(name) {
    await call("PUT", `talks/${talk.id}`, { json: { name } });
    talk.name = name;
    await listConversations();
  },
});
$("delete").onclick = () => ask({
  title: `Delete “${talk.name}”?`,
  text: "The conversation is deleted for good. Your sources stay.",
  confirm: "Delete",
  isDangerous: true,
  async act() {
    await call("DELETE", `talks/${talk.id}`);
    startAfresh();
    await listConversations();
  },
});
$("export").onclick = async () => {
  const { markdown } = await call("GET", `talks/${talk.id}/markdown`);
  const href = URL.createObjectURL(new Blob([markdown], { type: "text/markdown" }));
  make("a", { href, download: `${talk.name ?? "conversation"}.md` }).click();
  URL.revokeObjectURL(href);
};
