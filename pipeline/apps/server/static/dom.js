// Building the page. Strings only ever become text nodes.

export const $ = (id) => document.getElementById(id);

/** An element, such as make("p.hint", { title }, "text"). Children that are false or null are left out. */
export function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  if (children[0]?.constructor === Object) Object.assign(element, children.shift());
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

/** Leaves the element alone if it says so already, so that a screen reader doesn't repeat it. */
export function say(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export function showProblem(text = "") {
  say($("problem"), text);
  $("problem").hidden = !text;
}

/** Asks for a name or a yes. The dialog stays open, with the cause, until `act` succeeds. */
export function ask({ title, text = "", confirm, value, type = "text", isDangerous = false, act }) {
  const [dialog, input] = [$("dialog"), $("dialog-input")];
  say($("dialog-title"), title);
  say($("dialog-text"), text);
  say($("dialog-error"), "");
  say($("dialog-confirm"), confirm);
  $("dialog-confirm").classList.toggle("danger", isDangerous);
  $("dialog-cancel").hidden = type === "password";
  $("dialog-cancel").onclick = () => dialog.close();
  dialog.oncancel = (event) => type === "password" && event.preventDefault();
  Object.assign(input, { type, value: value ?? "", hidden: value === undefined, disabled: value === undefined });
  $("dialog-form").onsubmit = async (event) => {
    event.preventDefault();
    try {
      await act(input.value.trim());
      dialog.close();
    } catch (error) {
      say($("dialog-error"), error.message);
    }
  };
  dialog.showModal();
  input.select();
}

/** On a narrow screen a panel covers the chat, which must then be out of the keyboard's reach. */
export function updateCover() {
  const covers = (panel) => panel.checkVisibility() && getComputedStyle(panel).position === "fixed";
  $("main").inert = covers($("side")) || covers($("viewer"));
}

export function showSide(isOpen) {
  document.body.classList.toggle("side-open", isOpen);
  updateCover();
}
