use bench_machines::LARGE;
use bench_machines::Library::{HandWritten, RustFsm, Smlang, StateMachines, Statig};

fn main() {
    bench_machines::write_contenders(|shape| {
        let mut libraries = vec![HandWritten, RustFsm, Smlang, Statig];
        // It takes minutes to compile the large machine.
        libraries.extend((shape.states < LARGE.states).then_some(StateMachines));
        libraries
    });
}
