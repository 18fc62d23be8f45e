"use strict";

// Names reach the page as text nodes only.
function element(tag, className, text) {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function mark(nodes, className, isMarked) {
  nodes.forEach((node, index) => node.classList.toggle(className, isMarked(index, node)));
}

function explain(panel, { headline, reasons, rules }) {
  const sentences = reasons.map((reason) => {
    const sentence = element("p", "", "");
    sentence.append(...reason.split("`").map((part, index) => (index % 2 ? element("code", "", part) : part)));
    return sentence;
  });
  panel.replaceChildren(element("h3", "", headline), ...sentences, ...rules.map((rule) => element("pre", "", rule)));
}

// One cell is in the tab order. The arrow keys move among the cells, and Enter delivers the cell's event.
function grid(article, table, deliver) {
  const rows = [...article.querySelectorAll("tbody tr")].map((row) => [...row.querySelectorAll("td")]);
  if (rows.length === 0) return;
  const clamp = (index, list) => Math.max(0, Math.min(list.length - 1, index));
  let [row, column] = [0, table.initial];

  function select(toRow, toColumn) {
    rows[row][column].removeAttribute("tabindex");
    rows[row][column].removeAttribute("aria-selected");
    [row, column] = [clamp(toRow, rows), clamp(toColumn, rows[0])];
    const cell = rows[row][column];
    cell.tabIndex = 0;
    cell.setAttribute("aria-selected", "true");
    explain(article.querySelector(".why"), table.events[row].why[column]);
    return cell;
  }

  const body = article.querySelector("tbody");
  body.addEventListener("click", ({ target }) => {
    const cell = target.closest("td");
    if (cell) select(cell.parentElement.sectionRowIndex, cell.cellIndex - 1).focus();
  });
  body.addEventListener("keydown", (press) => {
    const to = {
      ArrowUp: [row - 1, column],
      ArrowDown: [row + 1, column],
      ArrowLeft: [row, column - 1],
      ArrowRight: [row, column + 1],
      Home: [press.ctrlKey ? 0 : row, 0],
      End: [press.ctrlKey ? Infinity : row, Infinity],
    }[press.key];
    if (press.altKey || press.metaKey || !(to || press.key === "Enter")) return;
    press.preventDefault();
    if (to) select(...to).focus();
    else deliver(row);
  });
  select(row, column);
}

// A row, with the early events that it holds, as `Inbox` would.
function player(article, table) {
  const find = (selector) => article.querySelector(selector);
  const all = (selector) => [...article.querySelectorAll(selector)];
  const [stampField, questions, log] = [find(".stamp"), all(".question"), find(".log")];
  const nameOf = (position) => table.positions[position].name;
  const label = ({ event, stamp }) => table.events[event].name + (stamp === null ? "" : ` at ${stamp}`);
  let row;

  function decide({ event, stamp }) {
    let choice = table.events[event].decisions[row.at];
    while (!choice.verdict) {
      if (choice.choices) choice = choice.choices[questions[choice.question].selectedIndex];
      else if (row.asOf === null || stamp > row.asOf) choice = choice.newer;
      else if (stamp < row.asOf) choice = choice.older;
      else choice = choice.after.includes(row.movedBy) ? choice.newer : choice.same;
    }
    return choice;
  }

  function record(what, verdict, detail) {
    const entry = element("li", "", `${what} `);
    entry.append(element("b", verdict, verdict), ` ${detail}`);
    log.append(entry);
    log.scrollTop = log.scrollHeight;
  }

  // Whether the delivery is settled. One that is not is logged only the first time.
  function offer(delivery, isReplay) {
    const { verdict, reason, to, moves } = decide(delivery);
    const isSettled = verdict !== "retry" && verdict !== "lookup";
    delivery.verdict = verdict;
    if (isSettled || !isReplay) {
      const detail = to === null ? `in ${nameOf(row.at)}: ${reason}` : `${nameOf(row.at)} → ${nameOf(to)}`;
      record(label(delivery) + (isReplay ? " (held)" : ""), verdict, detail);
    }
    if (moves) {
      [row.at, row.movedBy] = [to, delivery.event];
      if (delivery.stamp !== null) row.asOf = Math.max(row.asOf ?? -Infinity, delivery.stamp);
    }
    return isSettled;
  }

  function replay() {
    row.held.sort((a, b) => a.stamp - b.stamp);
    for (let landed; (landed = row.held.findIndex((held) => offer(held, true))) >= 0; ) row.held.splice(landed, 1);
    show();
  }

  function deliver(event) {
    const delivery = { event, stamp: table.events[event].stamped ? Number(stampField.value) : null };
    if (delivery.stamp !== null) stampField.value = delivery.stamp + 1;
    if (offer(delivery, false)) return replay();
    row.held.push(delivery);
    show();
  }

  function resync(to) {
    const waiting = row.held.filter((held) => held.verdict === "lookup");
    record("Resync", "apply", `${nameOf(row.at)} → ${nameOf(to)}`);
    for (const held of waiting) {
      record(`${label(held)} (held)`, "ignore", "the sender's record has settled it");
      if (held.stamp !== null) row.asOf = Math.max(row.asOf ?? -Infinity, held.stamp);
    }
    Object.assign(row, { at: to, movedBy: null, held: row.held.filter((held) => !waiting.includes(held)) });
    replay();
  }

  function timerButton(to) {
    const button = element("button", "", `A timer fires → ${nameOf(to)}`);
    button.addEventListener("click", () => {
      record("Timer", "apply", `${nameOf(row.at)} → ${nameOf(to)}`);
      Object.assign(row, { at: to, movedBy: null });
      replay();
      log.focus();
    });
    return button;
  }

  function show() {
    find(".now strong").textContent = nameOf(row.at);
    find(".as-of").textContent = row.asOf === null ? "" : ` as of ${row.asOf}`;
    Object.assign(find(".held"), { hidden: row.held.length === 0, textContent: `Held: ${row.held.map(label).join(", ")}` });
    find(".resync").hidden = !row.held.some((held) => held.verdict === "lookup");
    const targets = new Set(table.timers.filter(([from]) => from === row.at).map(([, to]) => to));
    find(".timers").replaceChildren(...[...targets].map(timerButton));
    const active = table.positions[row.at].states.map((state) => `${article.id}-state-${state}`);
    mark(all(".diagram g[id]"), "active", (_, node) => active.includes(node.id));
    mark(all("thead th"), "current", (index) => index === row.at);
  }

  function reset() {
    row = { at: table.initial, asOf: null, movedBy: null, held: [] };
    if (stampField) stampField.value = 1;
    log.replaceChildren();
    show();
  }

  all(".events button").forEach((button, event) => button.addEventListener("click", () => deliver(event)));
  questions.forEach((question) => question.addEventListener("change", replay));
  find(".reset").addEventListener("click", reset);
  find(".resync").addEventListener("submit", (submission) => {
    submission.preventDefault();
    resync(find(".resync select").selectedIndex);
    log.focus();
  });
  reset();
  return deliver;
}

for (const data of document.querySelectorAll("article > script")) {
  const [article, table] = [data.parentElement, JSON.parse(data.textContent)];
  grid(article, table, player(article, table));
}
