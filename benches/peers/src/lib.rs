//! The benchmark's machines as a hand-written `match`, and in other libraries.

include!(concat!(env!("OUT_DIR"), "/contenders.rs"));
