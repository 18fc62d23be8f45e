fromset::state_machine! {}

fn main() {}
