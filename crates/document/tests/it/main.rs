//! Documents, through the public API.

mod editing;
mod game_files;
mod properties;
mod reading;
mod stored_form;
mod typed;
mod writing;
