fromset::state_machine! {
    machine Door {
        initial state Closed;
        event Push;
        on Push from Closed => Closed;
    }
}

fn main() {}
