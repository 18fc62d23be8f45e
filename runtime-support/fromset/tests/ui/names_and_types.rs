fromset::state_machine! {
    machine Door {
        initial state Closed;
        state Open;
        event Push(force: u32);
        data count: u8;

        on Push from Closed -> Opne;
        on Push from Open -> Closed if event.force > "hard" { count = now; }
    }

    machine Lamp {
        initial state Off;
        state Lost;
        event Flip;
        on Flip from Off | Lost -> Off;
    }
}

fn main() { let _ = lamp::Lamp::new(); }
