//! Generated code, as its users call it.

mod agreement;
mod build;
mod bulk;
mod flat;
mod hosts;
mod manual;
mod payloads;
mod reordered;
mod scopes;
mod stored;
mod unordered;

/// Takes the outcome of a step whose host cannot fail.
fn sure<T, E>(stepped: Result<T, fromset::Failed<std::convert::Infallible, E>>) -> T {
    let Ok(outcome) = stepped;
    outcome
}
