//! Reads other tools' machines.
