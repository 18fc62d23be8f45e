//! A right handler, in the test's own process, that can be broken in one pair.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::Command;
use std::sync::Arc;

use fromset_compiler::interpret::{Alone, Event, Interpreter, Replayed, Row};
use fromset_compiler::matrix::{Matrix, PositionId};
use fromset_compiler::model::EventId;
use fromset_compiler::source::Source;
use fromset_compiler::{Compiled, analyse_without_proof};
use fromset_core::json::{JsonMachine, Object};
use fromset_core::replay::Window;
use fromset_core::{Delivery, Machine, Stamp, Time, Verdict};
use serde_json::json;
use test_support::command::{Ran, Sandbox};

pub fn compile(source: &str) -> Vec<Arc<Compiled>> {
    let analysis = analyse_without_proof(&Source::new("test", source));
    assert!(!analysis.has_errors(), "{:?}", analysis.diagnostics);
    analysis.machines
}

/// A context that knows the event's id, and no other row.
struct Named<'a>(Option<&'a str>);

impl<E> fromset_core::Context<E> for Named<'_> {
    fn emit(&mut self, _: E) {}

    fn state_of(&self, _: &str, _: &str) -> Option<std::borrow::Cow<'_, str>> {
        None
    }

    fn new_pid(&mut self, machine: &str) -> fromset_core::Pid {
        fromset_core::Pid::new(machine, "child")
    }

    fn event_id(&self) -> Option<&str> {
        self.0
    }
}

/// It keeps stamps and fields, drops duplicate ids, checks payload types, and answers every host guard with no.
pub struct Handler {
    pub machine: Replayed,
    /// Whether it answers 202 to an early event, and keeps it. With `Some(false)` it forgets the event.
    pub parks: Option<bool>,
    parked: Vec<Delivery<Event>>,
    sender_state: Option<String>,
    pub broken: Option<(EventId, PositionId)>,
    rows: HashMap<String, Window<Row, Event>>,
    seen: HashSet<Option<String>>,
}

impl Handler {
    pub fn new(compiled: &Arc<Compiled>) -> Self {
        let machine = Interpreter::new(compiled.clone()).with_guards(|_, _| Some(false));
        Self {
            machine: Replayed(machine),
            parks: None,
            parked: Vec::new(),
            sender_state: None,
            broken: None,
            rows: HashMap::new(),
            seen: HashSet::new(),
        }
    }

    pub fn matrix(&self) -> &Matrix {
        self.machine.compiled().matrix.as_ref().unwrap()
    }

    pub fn state(&self, key: &str) -> Option<String> {
        self.rows.get(key).map(|row| self.machine.state_name(&row.state).into_owned())
    }

    fn row_in(&self, position: PositionId) -> Window<Row, Event> {
        Window::new(self.machine.row_in(position), Stamp::NONE)
    }

    pub fn deliver(&mut self, delivery: Delivery<Event>) -> u16 {
        let status = self.decide(delivery.clone());
        let Some(keeps) = self.parks else { return status };
        if status == 503 {
            self.parked.extend(keeps.then_some(delivery));
            return 202;
        }
        self.parked.retain(|parked| parked.key == delivery.key);
        while let Some(landed) = self.parked.clone().into_iter().position(|parked| self.decide(parked) != 503) {
            self.parked.remove(landed);
        }
        status
    }

    fn decide(&mut self, Delivery { key, id, stamp, event }: Delivery<Event>) -> u16 {
        if id.is_some() && self.seen.contains(&id) {
            return 200;
        }
        let mut row = self.rows.remove(&key).unwrap_or_else(|| self.row_in(self.matrix().initial()));
        let pair = (event.kind, self.machine.position(&row.state).unwrap());
        let mut verdict = self.machine.step(&mut row, event, stamp, &mut Named(id.as_deref())).unwrap().verdict();
        if let Some(state) = self.sender_state.take().filter(|_| verdict == Verdict::Lookup && self.broken.is_none()) {
            let record = self.machine.read_record(&state, &Object::new()).unwrap();
            if self.machine.resync(&mut row, record, stamp, &mut Alone::default()).is_ok() {
                verdict = Verdict::Ignore;
            }
        }
        if self.broken == Some(pair) {
            // An early or illegal event is acknowledged, a late one is applied, and any other ends in the wrong state.
            let right = self.machine.position(&row.state).unwrap();
            let mut targets = self.matrix().row(pair.0).results.iter().copied().chain(self.matrix().positions());
            match verdict {
                Verdict::Apply | Verdict::Ignore => row = self.row_in(targets.find(|&to| to != right).unwrap()),
                _ => verdict = Verdict::Ignore,
            }
        }
        self.rows.insert(key, row);
        self.seen.extend((verdict.http_status() == 200).then_some(id));
        verdict.http_status()
    }

    fn answer(&mut self, line: &str) -> serde_json::Value {
        let request = crate::json(line);
        let text = |name: &str| request[name].as_str().unwrap().to_owned();
        let mut status = 200;
        if request["op"] == "reset" {
            let row = self.row_in(self.matrix().position_named(&text("state")).unwrap());
            assert!(self.rows.insert(text("key"), row).is_none(), "a key was used twice");
        } else {
            let event = self.machine.read_event(&text("event"), request["data"].as_object().unwrap()).unwrap();
            let stamp = Stamp { at: request["at"].as_i64().map(Time::from_unix), version: request["version"].as_u64() };
            self.sender_state = request["sender_state"].as_str().map(str::to_owned);
            status = self.deliver(Delivery { key: text("key"), id: Some(text("id")), stamp, event });
        }
        json!({ "state": self.state(&text("key")), "status": status })
    }

    /// Runs `conform` on a command that passes its lines through two named pipes, which is quick to start.
    pub fn conform(&mut self, sandbox: &Sandbox, args: &[&str]) -> Ran {
        let requests = sandbox.path("requests");
        let answers = sandbox.path("answers");
        if !requests.exists() {
            assert!(Command::new("mkfifo").args([&requests, &answers]).status().unwrap().success());
        }
        std::thread::scope(|scope| {
            scope.spawn(|| {
                let requests = File::open(&requests).unwrap();
                let mut answers = File::create(&answers).unwrap();
                for line in BufReader::new(requests).lines() {
                    answers.write_all(format!("{}\n", self.answer(&line.unwrap())).as_bytes()).unwrap();
                }
            });
            let relay = ["--", "sh", "-c", "cat answers & exec cat >requests"];
            let ran = sandbox.run(["conform"].iter().chain(args).chain(&relay));
            // If the command was never started, this lets the thread end.
            drop([&requests, &answers].map(|pipe| File::options().read(true).write(true).open(pipe)));
            assert_ne!(ran.code, 2, "{}", ran.stderr);
            ran
        })
    }
}
