fn main() {
    bench_machines::write_contenders(&[bench_machines::Library::Fromset]);
}
