//! A machine with payloads, guards and effects, generated and written by hand.

use std::convert::Infallible;

use account::{Account, Event, Host, State};
use bench_machines::timing::{Run, timed};

fromset::state_machine! {
    machine Account {
        initial state Open;
        state Overdrawn, Frozen;

        event Deposit(amount: i64), Withdraw(amount: i64), Freeze(code: u32), Thaw(code: u32);
        data balance: i64, code: u32;
        guard approved(amount: i64);
        effect Pay(amount: i64), Alarm;

        on Deposit from Open stay { balance += event.amount; }
        on Deposit from Overdrawn -> Open if balance + event.amount >= 0 { balance += event.amount; }
        on Deposit from Overdrawn stay { balance += event.amount; }
        on Withdraw from Open stay if event.amount <= balance { balance -= event.amount; emit Pay(event.amount); }
        on Withdraw from Open -> Overdrawn if approved(event.amount) { balance -= event.amount; emit Pay(event.amount); }
        on Freeze from Open -> Frozen { code = event.code; }
        on Thaw from Frozen -> Open if event.code == code;
        on Thaw from Frozen stay { emit Alarm; }
    }
}

type Way = (&'static str, fn(&[Event]) -> Run);

pub const WAYS: [Way; 2] = [("fromset", generated), ("match", by_hand)];

pub fn requests(count: usize) -> Vec<Event> {
    let mut random = fastrand::Rng::with_seed(4);
    let request = |_| match random.u8(..10) {
        0..3 => Event::Deposit { amount: random.i64(1..100) },
        3..7 => Event::Withdraw { amount: random.i64(1..150) },
        7 => Event::Freeze { code: random.u32(..2) },
        _ => Event::Thaw { code: random.u32(..2) },
    };
    (0..count).map(request).collect()
}

#[derive(Default)]
struct Bank {
    paid: i64,
    alarms: usize,
}

impl Host for Bank {
    type Error = Infallible;

    fn approved(&mut self, amount: i64) -> Result<bool, Infallible> {
        Ok(amount < 60)
    }

    fn pay(&mut self, amount: i64) -> Result<(), Infallible> {
        self.paid += amount;
        Ok(())
    }

    fn alarm(&mut self) -> Result<(), Infallible> {
        self.alarms += 1;
        Ok(())
    }
}

fn run<M>(events: &[Event], machine: M, step: impl Fn(&mut M, Event, &mut Bank) -> bool, end: fn(M) -> Ledger) -> Run {
    let (time, (machine, bank, applied)) = timed((events, machine), |(events, mut machine)| {
        let mut bank = Bank::default();
        let applied = events.iter().filter(|&&event| step(&mut machine, event, &mut bank)).count();
        (machine, bank, applied)
    });
    let Ledger { state, balance, code } = end(machine);
    Run {
        time,
        result: vec![state as usize, balance as usize, code as usize, bank.paid as usize, bank.alarms, applied],
    }
}

fn generated(events: &[Event]) -> Run {
    let step = |account: &mut Account, event, bank: &mut Bank| {
        account.step(event, bank).is_ok_and(|outcome| outcome.verdict() == fromset::Verdict::Apply)
    };
    let end = |it: Account| Ledger { state: it.state(), balance: it.data().balance, code: it.data().code };
    run(events, Account::new(), step, end)
}

fn by_hand(events: &[Event]) -> Run {
    let step = |ledger: &mut Ledger, event, bank: &mut Bank| ledger.step(event, bank).is_some();
    run(events, Ledger { state: State::Open, balance: 0, code: 0 }, step, |ledger| ledger)
}

struct Ledger {
    state: State,
    balance: i64,
    code: u32,
}

impl Ledger {
    /// Like the generated machine, it refuses an event that would overflow.
    fn step(&mut self, event: Event, bank: &mut Bank) -> Option<()> {
        match (self.state, event) {
            (State::Open, Event::Deposit { amount }) => self.balance = self.balance.checked_add(amount)?,
            (State::Overdrawn, Event::Deposit { amount }) => {
                self.balance = self.balance.checked_add(amount)?;
                if self.balance >= 0 {
                    self.state = State::Open;
                }
            }
            (State::Open, Event::Withdraw { amount }) if amount <= self.balance => {
                self.balance = self.balance.checked_sub(amount)?;
                bank.pay(amount).ok()?;
            }
            (State::Open, Event::Withdraw { amount }) if bank.approved(amount).ok()? => {
                (self.balance, self.state) = (self.balance.checked_sub(amount)?, State::Overdrawn);
                bank.pay(amount).ok()?;
            }
            (State::Open, Event::Freeze { code }) => (self.code, self.state) = (code, State::Frozen),
            (State::Frozen, Event::Thaw { code }) if code == self.code => self.state = State::Open,
            (State::Frozen, Event::Thaw { .. }) => bank.alarm().ok()?,
            _ => return None,
        }
        Some(())
    }
}
