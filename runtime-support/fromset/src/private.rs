//! What generated code and `fromset-durable` call. None of it is public API.
//!
//! A `cfg(feature)` in generated code would test the features of the user's crate, so it asks these macros instead.

pub use fromset_core::codegen::*;
#[cfg(feature = "json")]
pub use fromset_core::wire;
#[cfg(feature = "alloc")]
pub use fromset_core::{answers, hold, replay, suggest};
pub use fromset_core::{bulk, chart};
#[cfg(feature = "std")]
pub use fromset_testing::conformance as testing;
pub use fromset_testing::pairs;

/// What a machine's module names without a path.
pub mod prelude {
    #[cfg(feature = "alloc")]
    pub use alloc::{borrow::Cow, string::ToString, vec::Vec};
    pub use core::convert::Infallible;
    pub use core::future::Future;
    pub use core::prelude::v1::*;
    pub use core::time::Duration;

    #[cfg(feature = "alloc")]
    pub use fromset_core::Pid;
    pub use fromset_core::codegen::Stop;
    #[cfg(feature = "json")]
    pub use fromset_core::json::{DecodeError, StoredEffect, StoredRow};
    pub use fromset_core::{Reason, Stamp, Time};
}

/// The same by name, for a module that also imports all of the author's, which must not hide any of these.
#[doc(hidden)]
#[macro_export]
macro_rules! __prelude_by_name {
    ($($time:ident)?) => {
        use $crate::__private::prelude::{
            AsRef, Clone, Copy, Debug, Default, Duration, Eq, Err, Extend, Fn, FnMut, FnOnce, From, Future, Hash,
            Infallible, Into, Iterator, None, Ok, Option, Ord, PartialEq, PartialOrd, Reason, Result, Send, Sized, Some,
            Stamp, Stop, Sync, $($time)?
        };
        rt::if_alloc! { use $crate::__private::prelude::{Cow, Pid, ToString, Vec}; }
        rt::if_json! { use $crate::__private::prelude::{DecodeError, StoredEffect, StoredRow}; }
    };
}

pub use crate::__prelude_by_name as prelude_by_name;

#[doc(hidden)]
#[macro_export]
macro_rules! __keep {
    ($($items:tt)*) => { $($items)* };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __omit {
    ($($items:tt)*) => {};
}

#[doc(hidden)]
#[macro_export]
macro_rules! __lacks_feature {
    ($what:literal, $feature:literal) => {
        ::core::compile_error!(::core::concat!(
            $what,
            " needs the `",
            $feature,
            "` feature of fromset: run `cargo add fromset --features ",
            $feature,
            "`"
        ));
    };
}

cfg_select! {
    feature = "alloc" => {
        pub use crate::{__keep as if_alloc, __omit as needs_alloc};
    }
    _ => {
        pub use crate::{__lacks_feature as needs_alloc, __omit as if_alloc}; }
}
cfg_select! {
    feature = "std" => { pub use crate::__keep as if_std; }
    _ => { pub use crate::__omit as if_std; }
}
cfg_select! {
    feature = "json" => { pub use crate::{__keep as if_json, __omit as needs_json}; }
    _ => { pub use crate::{__lacks_feature as needs_json, __omit as if_json}; }
}
cfg_select! {
    feature = "serde" => { pub use crate::{__keep as if_serde, __omit as needs_serde}; }
    _ => { pub use crate::{__lacks_feature as needs_serde, __omit as if_serde}; }
}

pub use fromset_core::OWN_FIELD;
