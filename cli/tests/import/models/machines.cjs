// Runs after the manual's `toJson`. Prints a machine's JSON, and what XState does for the events on stdin.
const [version, eventsText] = [process.argv[2], require("fs").readFileSync(0, "utf8")];
const effects = [];
const named = (...names) => Object.fromEntries(names.map((name) => [name, () => void effects.push(name)]));

function five() {
  const { setup, createActor, assign, raise, not, and, or, stateIn } = require("xstate");
  const machine = setup({
    guards: {
      open: () => true,
      banned: () => false,
      full: ({ context }) => context.count >= 3,
      usable: and(["open", not("banned")]),
    },
    actions: { ...named("Ring", "Wipe"), bump: assign({ count: ({ context }) => context.count + 1 }), shout: raise({ type: "LOUD" }) },
    delays: { REST: 60000 },
  }).createMachine({
    type: "parallel",
    context: { count: 0, last: 0, note: null },
    states: {
      gate: {
        initial: "shut",
        on: { RESET: { target: ".shut", actions: [assign(() => ({ count: 0, note: null })), "Wipe"] } },
        states: {
          shut: {
            on: {
              PUSH: [
                { guard: not("open"), target: "jammed" },
                { guard: and(["usable", not("full")]), target: "ajar", actions: "bump" },
                { guard: or(["banned", stateIn({ bell: "ringing" })]), target: "jammed", actions: assign({ note: "loud" }) },
              ],
            },
          },
          ajar: { entry: raise({ type: "DING" }), on: { PUSH: "shut", SWAP: { actions: "shout" } }, after: { REST: "shut" } },
          jammed: { always: { guard: ({ context: now }) => now.last > 5 && now.note !== null, target: "shut" }, on: { RESET: undefined } },
        },
      },
      bell: {
        initial: "still",
        on: { SET: { actions: assign({ count: ({ event }) => event.value % 4, last: ({ context }) => context.count * 3 }) } },
        states: {
          still: { on: { DING: { target: "ringing", actions: "Ring" } } },
          ringing: { on: { LOUD: "still" } },
        },
      },
    },
  });
  return [machine, createActor(machine).start()];
}

function four() {
  const { createMachine, interpret, assign, actions } = require("xstate4");
  const machine = createMachine(
    {
      predictableActionArguments: true,
      type: "parallel",
      context: { count: 0, last: 0 },
      states: {
        gate: {
          initial: "shut",
          states: {
            shut: { entry: "Wipe", on: { PUSH: [{ cond: "full", target: "shut" }, { cond: "open", target: "ajar", actions: "bump" }] } },
            ajar: { entry: actions.raise("DING"), on: { PUSH: { target: "shut", in: { bell: "ringing" } }, RESET: "shut" } },
          },
        },
        bell: {
          initial: "still",
          on: { SET: { cond: (context, event) => event.value !== context.last, actions: assign({ count: (_, event) => event.value % 4 }) } },
          states: { still: { on: { DING: { target: "ringing", actions: "Ring" } } }, ringing: { on: { SWAP: "still" } } },
        },
      },
    },
    {
      guards: { open: () => true, full: (context) => context.count >= 3 },
      actions: { ...named("Ring", "Wipe"), bump: assign((context) => ({ count: context.count + 1, last: context.count })) },
    },
  );
  return [machine, interpret(machine).start()];
}

const [machine, actor] = version === "5" ? five() : four();
const active = JSON.parse(eventsText).map(({ event, data }) => {
  actor.send({ type: event, ...data });
  const { gate, bell } = actor.getSnapshot().value;
  return [gate, bell];
});
const data = actor.getSnapshot().context;
console.log(JSON.stringify({ json: toJson(machine), active, data, effects }));
actor.stop();
