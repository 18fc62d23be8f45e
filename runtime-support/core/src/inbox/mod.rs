//! Drops duplicates and holds early events, in memory.
