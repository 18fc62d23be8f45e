//! Statecharts whose events arrive in any order.

use fromset_core::json::{JsonMachine, Object};
use fromset_core::{Machine, Reason, Time};

use crate::Running;

const ORDER: &str = r#"machine Order {
    delivery unordered by time;
    early skip Closed;
    effect Say(word: String);
    event Placed, Paid, Shipped, Closed;
    data paid_at: Option<Time>;
    initial state Absent;
    parallel state Open {
        enter { emit Say("+Open"); } exit { emit Say("-Open"); }
        state Money { initial state Unpaid; state Settled { enter { emit Say("+Settled"); } } }
        state Goods { initial state Packing; state Sent; }
    }
    final state Over { enter { emit Say("+Over"); } }
    on Placed from Absent -> Open;
    on Paid from Unpaid -> Settled { paid_at = Some(event.at); }
    on Shipped from Packing -> Sent;
    on Closed from Sent -> Over { emit Say("closed"); }
}"#;

#[test]
fn an_early_event_waits_and_a_late_one_records_its_fields() {
    let mut order = Running::new(ORDER);
    assert_eq!(order.send_at("Paid", 2), Reason::Early);
    assert_eq!((order.send_at("Placed", 1), order.send_at("Shipped", 3)), (Reason::Applied, Reason::Applied));
    assert_eq!((order.send_at("Placed", 1), order.state().as_str()), (Reason::Late, "Unpaid+Sent"));
    assert_eq!((order.send_at("Closed", 4), order.send_at("Paid", 2)), (Reason::Applied, Reason::Late));
    assert_eq!(order.field("paid_at"), "\"1970-01-01T00:00:02Z\"");
}

#[test]
fn a_jump_leaves_what_is_active_and_enters_the_target() {
    let mut order = Running::new(ORDER);
    order.send_at("Placed", 1);
    assert_eq!((order.send_at("Closed", 4), order.said().as_str()), (Reason::Jumped, "+Open -Open closed +Over"));
}

#[test]
fn a_resync_leaves_and_enters_only_what_differs() {
    let mut order = Running::new(ORDER);
    order.send_at("Placed", 1);
    let record = order.machine.read_record("Settled+Packing", &Object::new()).unwrap();
    order.machine.resync(&mut order.row, record, Time::from_unix(2).into(), &mut order.context).unwrap();
    assert_eq!((order.state().as_str(), order.said().as_str()), ("Settled+Packing", "+Open +Settled"));
}
