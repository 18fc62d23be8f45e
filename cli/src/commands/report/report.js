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

  // The compiler's tests and operations, on the row. A step has a stamp and, for a timer or a resync, a state to take.
  const tests = {
    answered: (question) => questions[question].selectedIndex === 0,
    stamp: (sign, { stamp }) => (stamp === row.asOf ? 0 : Math.sign((stamp ?? -Infinity) - (row.asOf ?? -Infinity))) === sign,
    movedBy: (events) => events.includes(row.movedBy),
    any: (parts, step) => parts.some((part) => holds(part, step)),
    all: (parts, step) => parts.every((part) => holds(part, step)),
  };
  const operations = {
    setState: (to) => (row.at = to),
    takeState: (_, { to }) => (row.at = to),
    raiseStamp: (_, step) => tests.stamp(1, step) && (row.asOf = step.stamp),
    setMover: (event) => (row.movedBy = event),
  };
  const holds = ({ test, of }, step) => tests[test](of, step);

  // Gives the verdict, and what happened in words.
  function run(program, step) {
    if (program.choices) return run(program.choices[questions[program.question].selectedIndex], step);
    if (program.test) return run(holds(program.test, step) ? program.then : program.otherwise, step);
    const { verdict, reason, changes } = program;
    const from = nameOf(row.at);
    changes.forEach(({ op, of }) => operations[op](of, step));
    return [verdict, verdict === "apply" ? `${from} → ${nameOf(row.at)}` : `in ${from}: ${reason}`];
  }

  function record(what, verdict, detail) {
    const entry = element("li", "", `${what} `);
    entry.append(element("b", verdict, verdict), ` ${detail}`);
    log.append(entry);
    log.scrollTop = log.scrollHeight;
  }

  function step(delivery) {
    if (delivery.event === undefined) return run(table.timer, delivery);
    const { programs, programOf } = table.events[delivery.event];
    return run(programs[programOf[row.at]], delivery);
  }

  // `by sequence`: only the next number reaches the rules.
  function stepInTurn(delivery) {
    const next = row.asOf === null ? table.first : row.asOf + 1;
    if (delivery.stamp < next) return ["ignore", "its number has been taken"];
    if (delivery.stamp > next) return ["retry", `it waits for number ${next}`];
    const told = step(delivery);
    if (told[0] !== "retry" && told[0] !== "lookup") row.asOf = next;
    return told;
  }

  // `replay`: the row is what its kept events give, in the order of their stamps and with the answers that they had.
  function stepWhereItSorts(delivery) {
    const answers = () => questions.map((question) => question.selectedIndex);
    const answer = (given) => questions.forEach((question, index) => (question.selectedIndex = given[index]));
    const today = answers();
    if (!row.kept.includes(delivery)) {
      const place = delivery.stamp ?? Math.max(0, ...row.kept.map((kept) => kept.place));
      row.kept.push(Object.assign(delivery, { place, answers: today }));
      row.kept.sort((a, b) => a.place - b.place);
    }
    row.at = row.base;
    const told = row.kept.map((kept) => (answer(kept.answers), step(kept)))[row.kept.indexOf(delivery)];
    answer(today);
    if (told[0] !== "reject") return told;
    if (delivery.stamp !== null) return ["retry", "it does not fit where it sorts, so the row keeps it"];
    row.kept.splice(row.kept.indexOf(delivery), 1);
    return told;
  }

  function decide(delivery) {
    if (table.replays) return stepWhereItSorts(delivery);
    return table.first !== null && delivery.stamp !== null ? stepInTurn(delivery) : step(delivery);
  }

  // Whether the delivery is settled. One that is not is logged only the first time.
  function offer(delivery, isReplay) {
    const [verdict, detail] = decide(delivery);
    const isSettled = verdict !== "retry" && verdict !== "lookup";
    delivery.verdict = verdict;
    if (isSettled || !isReplay) record(label(delivery) + (isReplay ? " (held)" : ""), verdict, detail);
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
    // The sender's record is as new as everything that the row has seen.
    const stamps = [row.asOf, ...waiting.map((held) => held.stamp)].filter((stamp) => stamp !== null);
    record("Resync", ...run(table.resync, { to, stamp: stamps.length ? Math.max(...stamps) : null }));
    Object.assign(row, { base: row.at, kept: [] });
for (const held of waiting) record(`${label(held)} (held)`, "ignore", "the sender's record has settled it");
    row.held = row.held.filter((held) => !waiting.includes(held));
    replay();
  }

  function timerButton(to) {
    const button = element("button", "", `A timer fires → ${nameOf(to)}`);
    button.addEventListener("click", () => {
      record("Timer", ...decide({ to, stamp: null }));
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
    row = { at: table.initial, asOf: null, movedBy: null, held: [], base: table.initial, kept: [] };
    if (stampField) stampField.value = table.first ?? 1;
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
