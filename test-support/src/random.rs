//! Seeded random flat machines.
