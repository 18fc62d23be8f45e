//! The build.rs API.
