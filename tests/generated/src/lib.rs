//! Compiles machines with build.rs, so that tests can step the generated code.
