//! Compiles the machines that the tests step.

fn main() -> Result<(), fromset_compiler::Error> {
    fromset_compiler::compile(["machines", "../../examples/machines"])
}
