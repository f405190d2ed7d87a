// The conversation: questions, their steps as they arrive, and their answers.

import * as api from "../api.js";
import { button, fill, h, problem } from "../dom.js";
import { language, t } from "../i18n.js";
import { answerCard } from "../parts/answer.js";
import { progress } from "../parts/steps.js";

// Kept outside the view, so that a question goes on while another view is open.
const turns = [];
const thread = h("div.thread");
const actions = h("div.row");
const input = h("textarea", { rows: 1, onkeydown: submitOnEnter });
input.dataset.focus = "";

const running = () => turns.find((turn) => turn.controller);
const stepOf = (turn, name) => turn.steps.find((step) => step.name === name)?.details;

/** What a follow-up builds on: the last question in full, even if declined, cancelled or failed. */
function lastQuestion() {
  const turn = turns.at(-1);
  if (!turn) return null;
  // Text that the server refused to read would be refused again as `after`.
  const unreadable = [413, 422].includes(turn.error?.status);
  return turn.answer?.question ?? stepOf(turn, "link")?.question ?? (unreadable ? null : turn.question);
}

export function askView() {
  input.ariaLabel = t("Your question");
  turns.forEach(drawTurn);
  drawThread();
  return h("div.ask", thread, h("form.composer", { onsubmit: submit }, input, actions));
}

/** Asks a question that stands alone, from any view. */
export function askAfresh(question) {
  location.hash = "#ask";
  ask(question, null);
}

function submitOnEnter(event) {
  // The Enter that picks characters in an input method must not send the question.
  const composing = event.isComposing || event.keyCode === 229;
  if (event.key === "Enter" && !event.shiftKey && !composing) submit(event);
}

function submit(event) {
  event.preventDefault();
  const question = input.value.trim();
  if (!question || running()) return;
  input.value = "";
  ask(question, lastQuestion());
}

async function ask(question, after) {
  cancel();
  const controller = new AbortController();
  const turn = { question, after, controller, steps: [], node: h("section.turn") };
  turns.push(turn);
  drawThread();
  drawTurn(turn);
  turn.node.scrollIntoView({ block: "start" });
  const onStep = (step) => {
    turn.steps.push(step);
    drawTurn(turn);
  };
  try {
    turn.answer = await api.ask(question, after, onStep, controller.signal);
  } catch (error) {
    if (!controller.signal.aborted) turn.error = error;
  }
  turn.controller = null;
  drawTurn(turn);
  drawComposer();
}

function cancel() {
  turns.forEach((turn) => turn.controller?.abort());
}

function startOver() {
  cancel();
  turns.length = 0;
  drawThread();
  input.focus();
}

function drawThread() {
  fill(thread, turns.length ? turns.map((turn) => turn.node) : welcome());
  drawComposer();
}

function drawComposer() {
  input.placeholder = turns.length ? t("Ask a follow-up") : t("Ask a question");
  fill(actions,
    turns.length > 0 && button(t("Start over"), startOver, "quiet"),
    running() ? button(t("Cancel"), cancel) : h("button.primary", t("Ask")));
}

function drawTurn(turn) {
  const [understood, followUp] = [stepOf(turn, "link")?.question, stepOf(turn, "follow-up")];
  const completed = understood && followUp && understood !== followUp.asked;
  fill(turn.node,
    h("h2", turn.question),
    completed && h("p.understood", h("span.muted", t("Understood as")), " ", understood),
    outcome(turn));
}

function outcome(turn) {
  if (turn.controller) return progress(turn.steps);
  if (turn.answer) return answerCard(turn, askAfresh);
  return h("div.card.row.spread",
    turn.error ? problem(turn.error.message) : h("p.muted", t("Cancelled.")),
    button(t("Try again"), () => ask(turn.question, turn.after)));
}

function welcome() {
  const suggestions = h("div.suggestions");
  api.call("GET", api.withQuery("suggestions", { language })).then(
    (questions) => fill(suggestions, questions.map((text) => button(text, () => ask(text, null)))),
    (error) => fill(suggestions, problem(error.message)));
  const { database, model } = api.session;
  return h("div.welcome",
    h("h1", t("What would you like to know?")),
    h("p.muted", model
      ? t("Ask the {0} database in English or Chinese. New questions are answered by {1}.", database, model)
      : t("Ask the {0} database in English or Chinese. Answers come only from confirmed examples and the team's definitions.", database)),
    suggestions);
}

addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.isComposing && thread.isConnected) cancel();
});
