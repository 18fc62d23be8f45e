fn main() {
    bench_machines::write_contenders(|_| vec![bench_machines::Library::Fromset]);
}
