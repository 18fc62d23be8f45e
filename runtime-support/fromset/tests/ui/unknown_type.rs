pub struct Line;

fromset::state_machine! {
    machine Cart {
        initial state Open;
        final state Closed;
        event Add(lines: Vec<Lien>);
        on Add from Open -> Closed;
    }
}

fn main() {}
