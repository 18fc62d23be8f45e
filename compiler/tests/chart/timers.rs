//! `after`, `every`, `next_deadline` and `tick`.

use fromset_core::Reason::{self, Applied};

use crate::Running;

const TIMERS: &str = "machine M {
    event Go, Poke, Again, Back;
    data beats: u8;
    data wait: Duration = 10s;
    initial state Idle;
    state Busy { initial state First; state Second; }
    on Go from Idle -> Busy;
    on Poke from First stay;
    on Again from First -> First;
    on Back from Busy -> Idle;
    after wait from First -> Second;
    after 5s from Second lookup;
    every 7s from Busy stay { beats += 1; }
}";

#[test]
fn a_timer_counts_from_its_states_entry_and_ends_with_it() {
    let mut chart = Running::new(&TIMERS.replace("every 7s", "every 1h"));
    assert_eq!(chart.deadline(), None);
    chart.send_at("Go", 100);
    chart.send_at("Poke", 103);
    assert_eq!((chart.deadline(), chart.tick(109)), (Some(110), vec![]));
    chart.send_at("Again", 109);
    assert_eq!((chart.deadline(), chart.tick(110)), (Some(119), vec![]));
    chart.send_at("Back", 111);
    assert_eq!((chart.deadline(), chart.tick(9999)), (None, vec![]));
}

#[test]
fn a_late_tick_fires_timers_in_order_as_if_it_had_been_on_time() {
    let mut chart = Running::new(TIMERS);
    chart.send_at("Go", 100);
    // 107, 110, 114, 115 and 121.
    assert_eq!(chart.tick(125), [Applied, Applied, Applied, Reason::RuleLooksUp, Applied]);
    assert_eq!((chart.state().as_str(), chart.field("beats").as_str(), chart.deadline()), ("Second", "3", Some(128)));
}

#[test]
fn a_timer_without_a_time_counts_from_the_first_that_it_sees() {
    let mut chart = Running::new("machine M { initial state A; final state B; after 1m from A -> B; }");
    assert_eq!((chart.deadline(), chart.tick(1000)), (Some(0), vec![]));
    assert_eq!((chart.deadline(), chart.tick(1060)), (Some(1060), vec![Applied]));
}

#[test]
fn a_timer_that_is_refused_is_spent() {
    let mut chart = Running::new(
        "machine M { data n: u8 = 255; initial state A; state B;
            after 1s from A -> B if n == 0; after 1s from A -> B { n += 1; } }",
    );
    chart.tick(0);
    assert_eq!(chart.tick(5), [Reason::GuardFailed, Reason::Overflow]);
    assert_eq!((chart.state().as_str(), chart.deadline()), ("A", None));
}

#[test]
fn a_tick_ends_though_timers_have_no_delay() {
    let mut chart = Running::new(
        "machine M { data d: Duration; initial state A; state B; after d from A -> B; after d from B -> A; }",
    );
    assert_eq!((chart.tick(1), chart.tick(2)), (vec![Applied], vec![Applied]));
}

#[test]
fn a_childs_timer_fires_before_its_parents_at_one_deadline() {
    let mut chart = Running::new(
        r#"machine M { effect Say(word: String); initial state A { initial state B; }
            after 1s from A stay { emit Say("parent"); } after 1s from B stay { emit Say("child"); } }"#,
    );
    chart.tick(0);
    chart.tick(1);
    assert_eq!(chart.said(), "child parent");
}
