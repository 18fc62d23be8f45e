//! The `.pairs` lock file.
