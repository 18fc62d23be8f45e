//! Seeded random statecharts.
