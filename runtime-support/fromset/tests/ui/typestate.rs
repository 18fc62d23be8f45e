fromset::state_machine! {
    machine Door {
        typestate;
        initial state Closed;
        final state Open;
        event Push;
        on Push from Closed -> Open;
    }
}

fn main() {
    door::Typed::new().on_push().on_push();
}
