//! Runs statecharts by the algorithm of W3C SCXML 1.0.
