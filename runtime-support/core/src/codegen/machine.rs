//! The methods of a machine's struct that are the same for every machine.

/// `state`, `data` and `into_data`, and the private methods through which every outcome passes.
///
/// It takes the machine's parameters, the machine with its declared name, the types of its data and its state, and
/// `revision` if it has one. Under `by sequence`, the first number and the sender's events follow.
#[doc(hidden)]
#[macro_export]
macro_rules! __fromset_common_methods {
    ([$($declared:tt)*] $machine:ty as $name:literal, $data:ty, $state:ty $(, $revision:ident)? $(; $first:literal for $sent:pat)?) => {
        impl<$($declared)*> $machine {
            /// The current state. In a statechart that is the innermost active one or, with regions, all that are active.
            #[inline]
            #[must_use]
            pub const fn state(&self) -> $state {
                self.state
            }

            /// The fields.
            #[inline]
            #[must_use]
            pub const fn data(&self) -> &$data {
                &self.data
            }

            /// The fields, owned.
            #[inline]
            #[must_use]
            pub fn into_data(self) -> $data {
                self.data
            }

            #[inline]
            fn conclude<E>(&mut self, from: $state, reason: Reason, event: E) -> $crate::Outcome<$state, E>
            where
                E: rt::Kinded<EventKind>,
            {
                self.conclude_with(event.its_kind(), rt::outcome(reason, from, self.state, event))
            }

            #[inline]
            fn conclude_or_fail<X, E: rt::Kinded<EventKind>, B: From<E>>(
                &mut self,
                from: $state,
                decided: Result<Reason, X>,
                event: E,
            ) -> Result<$crate::Outcome<$state, E>, $crate::Failed<X, B>> {
                match decided {
                    Ok(reason) => Ok(self.conclude(from, reason, event)),
                    Err(error) => Err($crate::Failed { error, event: B::from(event) }),
                }
            }

            #[inline]
            fn conclude_with<E>(&mut self, kind: EventKind, outcome: $crate::Outcome<$state, E>) -> $crate::Outcome<$state, E> {
                $(self.$revision.note(outcome.reason());)?
                $(if ::core::matches!(kind, $sent) && outcome.verdict().is_final() && outcome.reason() != Reason::Late {
                    self.as_of = rt::next_number(self.as_of, $first);
                })?
                rt::observe(::core::cfg!(test), $name, || kind.name(), &outcome);
                outcome
            }
        }
    };
}

/// The private methods that step a flat machine through a pair that runs no code, without a branch.
#[doc(hidden)]
#[macro_export]
macro_rules! __fromset_table_methods {
    () => {
        #[inline]
        fn look_up<E: rt::Kinded<EventKind>>(&mut self, event: E) -> $crate::Outcome<State, E> {
            let from = self.state;
            let reason = self.follow_table(event.its_kind());
            self.conclude(from, reason, event)
        }

        #[inline]
        fn follow_table(&mut self, event: EventKind) -> Reason {
            let (to, code) = table(self.state, event);
            self.state = to;
            rt::reason_of(code)
        }
    };
}
