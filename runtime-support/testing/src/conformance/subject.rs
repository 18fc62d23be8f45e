//! What a user implements to have a handler in Rust tested.

use fromset_core::Delivery;

/// Declares both traits, which differ only in `async`.
macro_rules! subject {
    ($(#[$docs:meta])* $name:ident $($async:ident)?) => {
        $(#[$docs])*
        pub trait $name {
            /// The generated `State`, or `Configuration` for a statechart with regions.
            type State;
            /// The generated `Event`.
            type Event;

            /// Puts a row in a state, with default fields and no stamp. The key has not been used before.
            $($async)? fn reset(&mut self, key: &str, state: Self::State);

            /// Hands an event to the handler, and gives its HTTP status. Any 2xx acknowledges it, and a 202 says that the
            /// handler keeps an early one, and delivers it again itself.
            $($async)? fn deliver(&mut self, delivery: Delivery<Self::Event>) -> u16;

            /// The row's state. A row that does not exist is in the initial one.
            $($async)? fn read(&mut self, key: &str) -> Self::State;

            /// The event of this declared name, in place of one with a made-up payload.
            ///
            /// Give one if the handler needs a real value, or if a payload's type has no `Default`.
            #[must_use]
            fn example(_event: &str) -> Option<Self::Event> {
                None
            }

            /// How the handler answers the host guard of this name. With `None`, either answer passes.
            #[must_use]
            fn guard(_name: &str) -> Option<bool> {
                None
            }

            /// The state of the other machine's row that a `needs` reads. With `None`, that row does not exist.
            #[must_use]
            fn needed(_machine: &str) -> Option<&'static str> {
                None
            }
        }
    };
}

subject! {
    /// Your own handler, to be tested against a machine.
    ///
    /// Implement it in a test module, and write `invoice::subject_tests!(MyHandler::new());` there. That gives one test
    /// for each pair, such as `paid_in_draft_is_retry`, and `shuffled_histories`. Each evaluates the expression anew.
    Subject
}

subject! {
    /// A [`Subject`] whose methods are `async`.
    ///
    /// Name the attribute that runs a test: `invoice::subject_tests!(#[tokio::test] MyHandler::connect().await);`.
    #[allow(async_fn_in_trait, reason = "a test runs on the thread that starts it")]
    AsyncSubject async
}

impl<S: Subject> AsyncSubject for S {
    type State = S::State;
    type Event = S::Event;

    async fn reset(&mut self, key: &str, state: S::State) {
        Subject::reset(self, key, state);
    }

    async fn deliver(&mut self, delivery: Delivery<S::Event>) -> u16 {
        Subject::deliver(self, delivery)
    }

    async fn read(&mut self, key: &str) -> S::State {
        Subject::read(self, key)
    }

    fn example(event: &str) -> Option<S::Event> {
        <S as Subject>::example(event)
    }

    fn guard(name: &str) -> Option<bool> {
        <S as Subject>::guard(name)
    }

    fn needed(machine: &str) -> Option<&'static str> {
        <S as Subject>::needed(machine)
    }
}
