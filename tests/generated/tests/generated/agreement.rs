//! Compiled code and the interpreter give the same verdicts, rows and effects for seeded random scripts.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::path::Path;

use fastrand::Rng;
use fromset::json::{JsonMachine, Object};
use fromset::{Context, Pid, Stamp, Time};
use fromset_compiler::interpret::{Interpreter, Replayed};
use fromset_compiler::model::{Machine, Type, Value as Known};
use fromset_compiler::source::Source;
use fromset_compiler::{Analysis, analyse_without_proof};
use generated_tests::{lifecycles, made_up};
use serde_json::{Value, json};

#[derive(Debug)]
enum Op {
    Step(String, Object, Stamp),
    Settle(String, Object, Stamp),
    Resync(String, Object, Stamp),
    /// Stores the row and opens it again.
    Reload,
}

/// Other rows, whose states follow from their keys.
pub struct World<'a, E> {
    effects: Vec<E>,
    machines: &'a Analysis,
    started: u32,
}

impl<'a, E> World<'a, E> {
    pub fn new(machines: &'a Analysis) -> Self {
        Self { effects: Vec::new(), machines, started: 0 }
    }
}

impl<E> Context<E> for World<'_, E> {
    fn emit(&mut self, effect: E) {
        self.effects.push(effect);
    }

    fn state_of(&self, machine: &str, key: &str) -> Option<Cow<'_, str>> {
        let states = &self.machines.machines.iter().find(|it| it.machine.name == machine)?.machine.states;
        let pick = (key.bytes().map(usize::from).sum::<usize>() + self.started as usize) % (states.len() + 1);
        states.get(pick).map(|state| state.stored.as_str().into())
    }

    fn new_pid(&mut self, machine: &str) -> Pid {
        self.started += 1;
        Pid::new(machine, &self.started.to_string())
    }
}

/// Everything that can be seen after the start, and after each operation.
fn play<M: JsonMachine>(machine: &M, machines: &Analysis, script: &[Op]) -> Vec<Value> {
    let mut world = World::new(machines);
    let mut row = machine.start(&mut world).unwrap();
    // The proof sets `looks_up`, and it has run only on the compiled side.
    let mut shape = machine.shape();
    shape.looks_up = false;
    let mut seen = vec![json!(format!("{shape:?}"))];
    for op in [&Op::Reload].into_iter().chain(script) {
        let answer = match op {
            Op::Step(name, payload, stamp) | Op::Settle(name, payload, stamp) => {
                let event = machine.read_event(name, payload).unwrap();
                let sent = json!([machine.write_event(&event).unwrap(), format!("{:?}", machine.needs(&event))]);
                let deliver = if matches!(op, Op::Step(..)) { M::step } else { M::settle };
                let outcome = deliver(machine, &mut row, event, *stamp, &mut world).unwrap();
                let [from, to] = [outcome.from(), outcome.to()].map(|state| machine.state_name(&state).into_owned());
                let reason = format!("{:?}", outcome.reason());
                json!([sent, reason, from, to, outcome.into_event().map(|event| machine.write_event(&event).unwrap())])
            }
            Op::Resync(state, data, stamp) => {
                let record = machine.read_record(state, data).unwrap();
                json!(format!("{:?}", machine.resync(&mut row, record, *stamp, &mut world)))
            }
            Op::Reload => {
                row = machine.read_row(&machine.write_row(&row).unwrap()).unwrap();
                json!(machine.is_final(&machine.state(&row)))
            }
        };
        let effects: Vec<_> = world.effects.drain(..).map(|effect| machine.write_effect(&effect).unwrap()).collect();
        seen.push(json!([answer, machine.write_row(&row).unwrap(), effects, machine.as_of(&row)]));
    }
    seen
}

/// Mostly a few small values, so that ties are common; sometimes the edges of the type.
fn value(ty: &Type, rng: &mut Rng) -> Value {
    match ty {
        Type::Bool => json!(rng.bool()),
        Type::Int(int) => match rng.u8(..12) {
            0 => json!(int.min() as i64),
            1 => json!(int.max() as u64),
            2 if int.signed => json!(-1),
            3 => json!(rng.u8(..100)),
            _ => json!(rng.u8(..3)),
        },
        Type::F64 => json!([0.0, -0.0, 0.5, -2.25, 3.0, 1e300, 1e-300][rng.usize(..7)]),
        Type::String => json!(["", "a", "b", "hello \"{world}\""][rng.usize(..4)]),
        Type::Time => json!(Time::from_unix([0, 3, 7_200, i64::MAX][rng.usize(..4)])),
        Type::Duration => [json!(0), json!(1.5), json!(90), json!(1_u64 << 40)][rng.usize(..4)].clone(),
        Type::Enum(declared) => json!(declared.variants[rng.usize(..declared.variants.len())].stored),
        Type::Pid => json!("Shipment/9"),
        Type::Option(inner) if rng.u8(..3) > 0 => value(inner, rng),
        Type::Option(_) | Type::Opaque(_) => Value::Null,
    }
}

fn op(machine: &Machine, step: usize, rng: &mut Rng) -> Op {
    let near = (step / 3 + rng.usize(..3)) as u64;
    let stamp = Stamp { at: Some(Time::from_unix(near as i64)), version: Some(near) };
    let event = &machine.events[rng.usize(..machine.events.len())];
    let mut payload: Object = event.payload.iter().map(|param| (param.name.clone(), value(&param.ty, rng))).collect();
    if let Some(previous) = payload.get_mut("previous").filter(|it| it.is_string()) {
        *previous = json!(machine.states[rng.usize(..machine.states.len())].stored);
    }
    match rng.u8(..16) {
        0 => Op::Reload,
        1 => Op::Settle(event.name.clone(), payload, stamp),
        2 => {
            let state = machine.states[rng.usize(..machine.states.len())].name.clone();
            let set = machine.fields.iter().flat_map(|it| rng.bool().then(|| (it.name.clone(), value(&it.ty, rng))));
            let mut data: Object = set.collect();
            for field in machine.fields.iter().filter(|field| field.ignores_null() && rng.u8(..4) == 0) {
                data.insert(field.name.clone(), Value::Null);
            }
            Op::Resync(state, data, stamp)
        }
        _ => Op::Step(event.name.clone(), payload, stamp),
    }
}

fn analysed(path: impl AsRef<Path>) -> Analysis {
    analyse_without_proof(&Source::open(&Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap())
}

/// Plays `scripts` scripts on a compiled machine and on the interpreter, and gives the reasons that came up.
fn agree(machines: &Analysis, compiled: &impl JsonMachine, scripts: u64) -> Reasons {
    compare(machines, compiled.name(), scripts, &|script| play(compiled, machines, script))
}

fn compare(machines: &Analysis, name: &str, scripts: u64, compiled: &dyn Fn(&[Op]) -> Vec<Value>) -> Reasons {
    let mut reasons = Reasons::new();
    let model = machines.machines.iter().find(|it| it.machine.name == name).unwrap();
    let interpreter = Interpreter::new(model.clone()).with_guards(|_, args| match args {
        [Known::Int(value)] => Some(value % 2 != 0),
        _ => Some(args.iter().all(Known::is_true)),
    });
    let interpreter = Replayed(interpreter);
    for seed in 0..scripts {
        let mut rng = Rng::with_seed(seed);
        let script: Vec<Op> = (0..24).map(|step| op(&model.machine, step, &mut rng)).collect();
        let expected = play(&interpreter, machines, &script);
        for (index, (got, expected)) in compiled(&script).iter().zip(&expected).enumerate() {
            reasons.extend(got[0][1].as_str().map(str::to_owned));
            let played = &script[..index.saturating_sub(1)];
            assert!(
                got == expected,
                "{name}, seed {seed}\n   compiled {got}\ninterpreted {expected}\nafter {played:?}"
            );
        }
    }
    reasons
}

type Reasons = BTreeSet<String>;

#[track_caller]
fn assert_reached(reasons: &Reasons, wanted: &[&str]) {
    assert!(wanted.iter().all(|reason| reasons.contains(*reason)), "the scripts reached only {reasons:?}");
}

/// The answers that `compare` gives the interpreter.
struct Answers;

impl generated_tests::sums::Guards for Answers {
    fn odd(&self, value: i32) -> bool {
        value % 2 != 0
    }

    fn both(&self, first: bool, second: bool) -> bool {
        first && second
    }
}

#[test]
fn on_every_operation_and_statement() {
    use generated_tests::{lift, order, parcel, plan, sums};
    let machines = analysed("machines/features.fsm");
    assert_reached(
        &agree(&machines, &sums::Definition::new(Answers), 200),
        &["Overflow", "DivisionByZero", "GuardFailed"],
    );
    agree(&machines, &lift::Definition, 60);
    assert_reached(&agree(&machines, &plan::Definition, 150), &["Applied", "Late", "Early", "Tie"]);
    agree(&machines, &order::Definition, 30);
    assert_reached(&agree(&machines, &parcel::Definition, 300), &["Applied", "Late", "Overflow"]);
}

#[test]
fn on_the_lifecycles() {
    let example = |stem| analysed(format!("../../examples/machines/{stem}.fsm"));
    agree(&analysed("../../examples/manual/invoice.fsm"), &generated_tests::invoice::Definition, 30);
    agree(&example("subscription"), &lifecycles::subscription::Definition, 30);
    agree(&example("payment"), &lifecycles::payment::Definition, 30);
    agree(&example("pull_request"), &lifecycles::pull_request::Definition::new(), 60);
    agree(&example("message"), &lifecycles::message::Definition, 30);
}

#[test]
fn on_needs_and_through_the_macro() {
    let machines = analyse_without_proof(&Source::new("claims", crate::unordered::CLAIMS));
    let reasons = agree(&machines, &crate::unordered::claim::Definition, 100);
    assert_reached(&reasons, &["Applied", "NeedPending", "NeedImpossible"]);
}

#[test]
fn on_each_form_of_the_table() {
    let machines = analysed(concat!(env!("OUT_DIR"), "/rings.fsm"));
    agree(&machines, &made_up::packed::Definition, 30);
    agree(&machines, &made_up::narrow::Definition, 30);
    agree(&machines, &made_up::wide::Definition, 60);
    agree(&machines, &made_up::stamped::Definition, 30);
    agree(&machines, &made_up::ladder::Definition, 60);
}

macro_rules! agree_on_random {
    ($($module:ident)*) => {
        #[test]
        fn on_random_machines() {
            let machines = analysed(concat!(env!("OUT_DIR"), "/random.fsm"));
            let reasons = [$(agree(&machines, &made_up::$module::Definition::new(), 25)),*].into_iter().flatten().collect();
            assert_reached(&reasons, &["Applied", "Jumped", "Late", "Early", "Tie", "Impossible", "NoRule", "Overflow"]);
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/random_list.rs"));
