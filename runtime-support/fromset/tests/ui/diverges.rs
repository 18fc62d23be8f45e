fromset::state_machine! {
    machine Job {
        delivery unordered;
        initial state Absent;
        state Running;
        final state Done;
        event Started, Completed;

        on Started from Absent -> Running;
        on Completed from Running -> Done;
        on Completed from Absent ignore;
    }
}

fn main() {}
