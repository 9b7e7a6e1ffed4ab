//! Tests of the public API.

mod bad_input;
mod game_files;
mod layouts;
mod writer;
