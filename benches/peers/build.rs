use bench_machines::Library::{HandWritten, RustFsm, Smlang, StateMachines, Statig};

fn main() {
    bench_machines::write_contenders(&[HandWritten, RustFsm, Smlang, Statig, StateMachines]);
}
