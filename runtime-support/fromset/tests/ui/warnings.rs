#![deny(warnings)]

fromset::state_machine! {
    machine Door {
        initial state Closed;
        state Open;
        event Push, Knock;
        on Push from Closed -> Open;
    }
}

fn main() {}
