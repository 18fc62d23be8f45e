//! What the struct of a machine with `replay` is made of.

use alloc::borrow::Cow;
use alloc::string::String;
use core::cell::RefCell;

use crate::{Context, Failed, Outcome, Pid, Reason};

/// A host that can fail, behind questions that cannot. After its first failure it is asked nothing more.
pub struct Asking<'h, H: ?Sized, X>(RefCell<Result<&'h mut H, X>>);

impl<'h, H: ?Sized, X> Asking<'h, H, X> {
    /// Lends the host.
    pub const fn new(host: &'h mut H) -> Self {
        Self(RefCell::new(Ok(host)))
    }

    /// The host's answer, unless it has failed.
    pub fn ask<T>(&self, question: impl FnOnce(&mut H) -> Result<T, X>) -> Option<T> {
        let mut host = self.0.borrow_mut();
        question(host.as_mut().ok()?).map_err(|error| *host = Err(error)).ok()
    }

    /// Gives the host back.
    ///
    /// # Errors
    /// If it has failed.
    pub fn finish(self) -> Result<&'h mut H, X> {
        self.0.into_inner()
    }
}

/// A host as the context of a plan, which keeps its effects to itself.
pub struct Questions<S, P> {
    /// As [`Context::state_of`].
    pub state_of: S,
    /// As [`Context::new_pid`].
    pub new_pid: P,
}

impl<F, S: Fn(&str, &str) -> Option<String>, P: Fn(&str) -> Option<Pid>> Context<F> for Questions<S, P> {
    fn emit(&mut self, _: F) {}

    fn state_of(&self, machine: &str, key: &str) -> Option<Cow<'_, str>> {
        (self.state_of)(machine, key).map(Cow::Owned)
    }

    fn new_pid(&mut self, machine: &str) -> Pid {
        (self.new_pid)(machine).unwrap_or_default()
    }
}

/// The outcome of a step that was given every stamp, and so has been decided.
pub fn decided<S: Clone, E, X>(stepped: Result<Outcome<S, E>, Failed<X, E>>, state: S) -> Outcome<S, E> {
    stepped.unwrap_or_else(|failed| Outcome::unchanged(Reason::NoRule, state, failed.event))
}

/// What makes a struct a name for a window.
#[doc(hidden)]
#[macro_export]
macro_rules! __fromset_replayed {
    ($name:ident) => {
        impl $name {
            /// The events that do not fit where they sort, lowest stamp first.
            pub fn waiting(&self) -> impl Iterator<Item = &Event> {
                self.0.waiting()
            }

            /// Counts the events that were kept, and the records that were taken.
            #[must_use]
            pub fn revision(&self) -> u64 {
                self.0.revision()
            }

            /// The fields, owned.
            #[must_use]
            pub fn into_data(self) -> Data {
                self.0.into_row().into_data()
            }
        }

        impl ::core::ops::Deref for $name {
            type Target = InOrder;

            fn deref(&self) -> &InOrder {
                &self.0
            }
        }

        impl From<InOrder> for $name {
            fn from(row: InOrder) -> Self {
                Self(rt::replay::Window::new(row, Stamp::NONE))
            }
        }

        impl From<rt::replay::Window<InOrder, Event>> for $name {
            fn from(window: rt::replay::Window<InOrder, Event>) -> Self {
                Self(window)
            }
        }

        impl ::core::borrow::Borrow<rt::replay::Window<InOrder, Event>> for $name {
            fn borrow(&self) -> &rt::replay::Window<InOrder, Event> {
                &self.0
            }
        }

        impl ::core::borrow::BorrowMut<rt::replay::Window<InOrder, Event>> for $name {
            fn borrow_mut(&mut self) -> &mut rt::replay::Window<InOrder, Event> {
                &mut self.0
            }
        }

        impl ::core::fmt::Debug for $name
        where
            for<'maybe> InOrder: ::core::fmt::Debug,
        {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                ::core::fmt::Debug::fmt(&self.0, f)
            }
        }
    };
    (Serialize for $name:ident) => {
        impl rt::serde::Serialize for $name {
            fn serialize<S: rt::serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                rt::json::serialize_row(rt::replay::write_window(&UNASKED, &self.0), serializer)
            }
        }
    };
    (Deserialize for $name:ident) => {
        impl<'de> rt::serde::Deserialize<'de> for $name {
            fn deserialize<D: rt::serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let stored = rt::json::deserialize_row(deserializer)?;
                rt::replay::read_window(&UNASKED, &stored).map(Self).map_err(rt::serde::de::Error::custom)
            }
        }
    };
}
