//! Tests a subject against its generated machine.

use std::any::Any;
use std::borrow::Cow;
use std::convert::Infallible;
use std::fmt::Display;
use std::format;
use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::string::{String, ToString};
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread::Thread;
use std::vec::Vec;

use super::{Answer, AsyncSubject, HISTORIES, Handler, Model, Sending, Situation, Tester, Tried};
use crate::pairs::{self, EventLines, Specimen, World};
use fromset_core::{Delivery, Order, Reason};

/// A subject whose `State` and `Event` are those of one generated machine.
pub trait Fitting:
    AsyncSubject<State: Copy + Eq + Hash + Display, Event: Specimen<State = <Self as AsyncSubject>::State>>
{
}

impl<S: AsyncSubject<State: Copy + Eq + Hash + Display, Event: Specimen<State = <S as AsyncSubject>::State>>> Fitting
    for S
{
}

/// A subject beside its machine. Each error is what to tell the user.
pub struct Bench<'a, S: AsyncSubject> {
    subject: &'a mut S,
    model: Generated<S>,
}

impl<'a, S: Fitting> Bench<'a, S> {
    /// The machine is the one that the subject's types belong to.
    pub fn new(subject: &'a mut S) -> Self {
        let table = S::Event::TABLE;
        let (names, states) =
            pairs::states::<S::Event>().take(table.excerpt.map_or(usize::MAX, |(count, _)| count)).unzip();
        Self { subject, model: Generated { names, states, events: table.events().collect(), subject: PhantomData } }
    }

    /// Tests an event in some states.
    pub async fn pairs(self, event: usize, states: Range<usize>) -> Result<(), String> {
        let model = &self.model;
        let name = self.model.events[event].name;
        if model.samples(event) == 0 {
            return Err(format!("a type in the payload of `{name}` has no `Default`; give one in `Subject::example`"));
        }
        let tester = Tester::new(model);
        let mut handler = Driven(self.subject, model);
        let mut report = String::new();
        for state in &model.states[states] {
            if let Ok(Tried::Failed(failure)) = tester.pair(&mut handler, event, state).await {
                report += &format!("{name} in {}\n{}", model.state_name(state), failure.story(model));
            }
        }
        if report.is_empty() { Ok(()) } else { Err(report) }
    }

    /// Plays as many histories as `FROMSET_HISTORIES` says, from `FROMSET_SEED`.
    pub async fn histories(self) -> Result<(), String> {
        let count = setting("FROMSET_HISTORIES", HISTORIES)?;
        let seed = setting("FROMSET_SEED", 0)?;
        let model = &self.model;
        let Ok(shuffled) = Tester::new(model).histories(&mut Driven(self.subject, model), count, seed).await;
        shuffled.smallest.map_or(Ok(()), |smallest| {
            let failed = shuffled.failed;
            let story = smallest.story(model);
            Err(format!("{failed} of {count} histories failed (FROMSET_SEED={seed}); the smallest:\n{story}"))
        })
    }
}

fn setting<T: core::str::FromStr>(name: &str, default: T) -> Result<T, String> {
    let Ok(text) = std::env::var(name) else { return Ok(default) };
    text.trim().parse().map_err(|_| format!("{name} should be a whole number, not {text:?}"))
}

/// Fails the calling test with a report.
#[track_caller]
pub fn passed(result: Result<(), String>) {
    if let Err(report) = result {
        panic!("{report}");
    }
}

/// Runs a future that needs no runtime.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    struct Unpark(Thread);

    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }

    let mut future = pin!(future);
    let waker = Waker::from(Arc::new(Unpark(std::thread::current())));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => std::thread::park(),
        }
    }
}

/// The generated machine, with the subject's own examples and answers.
struct Generated<S: AsyncSubject> {
    names: Vec<&'static str>,
    states: Vec<S::State>,
    events: Vec<EventLines>,
    subject: PhantomData<fn() -> S>,
}

impl<S: Fitting> Generated<S> {
    fn event(&self, event: usize, sample: usize) -> Option<S::Event> {
        S::example(self.events[event].name).or_else(|| S::Event::event(event, sample))
    }
}

impl<S: Fitting> Model for Generated<S> {
    type State = S::State;
    type Row = Option<<S::Event as Specimen>::Row>;

    fn order(&self) -> Order {
        S::Event::TABLE.order
    }

    fn first_number(&self) -> Option<u64> {
        (self.order() == Order::BySequence).then_some(S::Event::TABLE.first_number)
    }

    fn replays(&self) -> bool {
        S::Event::TABLE.replays()
    }

    fn states(&self) -> &[S::State] {
        &self.states
    }

    fn initial(&self) -> S::State {
        self.states[S::Event::TABLE.initial]
    }

    fn state_name(&self, state: &S::State) -> Cow<'_, str> {
        let listed = self.states.iter().position(|listed| listed == state);
        listed.map_or_else(|| state.to_string().into(), |index| self.names[index].into())
    }

    fn events(&self) -> usize {
        self.events.len()
    }

    fn event_name(&self, event: usize, sample: usize) -> Cow<'_, str> {
        let name = self.events[event].name;
        if self.samples(event) > 1 { format!("{name} (payload {})", sample + 1).into() } else { name.into() }
    }

    fn samples(&self, event: usize) -> usize {
        let EventLines { name, samples, .. } = self.events[event];
        let made = || (0..samples).take_while(|&sample| S::Event::event(event, sample).is_some()).count();
        S::example(name).map_or_else(made, |_| 1)
    }

    fn is_command(&self, event: usize) -> bool {
        self.events[event].is_command
    }

    fn guard(&self, guard: usize) -> Option<bool> {
        S::guard(S::Event::TABLE.guards[guard])
    }

    fn needed(&self, machine: &str) -> Option<&str> {
        S::needed(machine)
    }

    fn row(&self, state: &S::State) -> Self::Row {
        S::Event::row(*state, 0, fromset_core::Stamp::NONE, None)
    }

    fn resync(&self, row: &mut Self::Row, state: &S::State, stamp: fromset_core::Stamp) {
        *row = S::Event::row(*state, 0, self.order().keep(stamp), None);
    }

    fn step(&self, row: &mut Self::Row, step: Sending, world: World<'_>) -> Option<(Reason, S::State)> {
        fromset_core::trace::unrecorded(|| {
            S::Event::step(row.as_mut()?, self.event(step.event, step.sample)?, step.stamp(), world)
        })
    }
}

struct Driven<'a, S: AsyncSubject>(&'a mut S, &'a Generated<S>);

impl<S: Fitting> Handler<S::State> for Driven<'_, S> {
    type Error = Infallible;

    async fn reset(&mut self, key: &str, state: &S::State) -> Result<(), Infallible> {
        self.0.reset(key, *state).await;
        Ok(())
    }

    /// A handler that panics on an order that it did not expect has given a wrong answer, which shrinks like any other.
    async fn deliver(&mut self, to: Situation<'_, S::State>, step: Sending) -> Result<Answer<S::State>, Infallible> {
        let Situation { key, id, .. } = to;
        let event = self.1.event(step.event, step.sample).expect("the model has just stepped with this event");
        let delivery = Delivery { key: key.into(), id: Some(id.into()), stamp: step.stamp(), event };
        let mut answer = pin!(async {
            let status = self.0.deliver(delivery).await;
            Answer::Status { status, state: Ok(self.0.read(key).await), body: String::new() }
        });
        let caught = std::future::poll_fn(|context| {
            let polled = catch_unwind(AssertUnwindSafe(|| answer.as_mut().poll(context)));
            polled.unwrap_or_else(|panic| Poll::Ready(Answer::Panicked(message(&*panic))))
        });
        Ok(caught.await)
    }
}

fn message(panic: &dyn Any) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref().copied());
    text.unwrap_or("(no message)").into()
}
