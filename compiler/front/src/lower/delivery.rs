//! `delivery` and `replay`.

use std::time::Duration;

use fromset_core::Order;
use fromset_core::replay::Policy;

use super::literal::{self, Number};
use super::scope::Reporter;
use crate::diagnostic::{Code, Diagnostic};
use crate::model::{DEFAULT_WINDOW, Machine, Reordering};
use crate::source::Span;
use crate::syntax::tree::{Setting, Word};

pub(super) fn lower(settings: &[(Span, Setting<'_>)], machine: &mut Machine, reporter: &mut Reporter<'_>) {
    let (mut first, mut window) = (None, None);
    for (span, setting) in settings {
        match *setting {
            Setting::Delivery(order, from) => {
                (machine.order, machine.delivery_span, first) = (order, Some(*span), from)
            }
            Setting::Replay(written) => (machine.replay_span, window) = (Some(*span), written),
            _ => {}
        }
    }
    let order = machine.order;
    machine.reordering = match (order, machine.replay_span) {
        (Order::ByTime | Order::ByVersion, Some(_)) => {
            let window = window.and_then(|written| length(written, reporter)).unwrap_or(DEFAULT_WINDOW);
            Some(Reordering::Replay(Policy { order, window }))
        }
        (Order::BySequence, _) => {
            let first = first.and_then(|written| first_number(written, reporter)).unwrap_or(1);
            Some(Reordering::Sequence { first, unknown: None })
        }
        _ => None,
    };
    if let (Some(span), None) = (machine.replay_span, machine.replay()) {
        let help = match order {
            Order::BySequence => "`by sequence` takes each event in its turn already; remove `replay`",
            _ => "write `delivery unordered by time;` or `by version`",
        };
        reporter.misplaced(span, "`replay` sorts events by their time or their version", help);
    }
    if machine.reordering.is_some() || machine.replay_span.is_some() {
        machine.order = Order::Ordered;
    }
}

fn length(written: Word<'_>, reporter: &mut Reporter<'_>) -> Option<Duration> {
    match literal::number(written.text) {
        Ok(Number::Duration(length)) if !length.is_zero() => Some(length),
        _ => mistyped(written, "`replay` takes the time for which a row keeps its events", "replay 35d;", reporter),
    }
}

fn first_number(written: Word<'_>, reporter: &mut Reporter<'_>) -> Option<u64> {
    match literal::number(written.text) {
        Ok(Number::Integer(number, _)) if number < i64::MAX as u128 => Some(number as u64),
        _ => mistyped(written, "`from` takes the number of a row's first event", "by sequence from 0", reporter),
    }
}

fn mistyped<T>(written: Word<'_>, message: &str, example: &str, reporter: &mut Reporter<'_>) -> Option<T> {
    reporter.fail(Diagnostic::error(Code::TypeMismatch, message).at(written.span).help(format!("as in `{example}`")))
}
