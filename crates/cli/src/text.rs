//! Small pieces of text that many commands print.

use std::fmt::Display;

use jiff::Timestamp;
use uuid::Uuid;
use wayhold_operator::When;

pub fn who(name: Option<&str>, uuid: Uuid) -> String {
    name.map_or_else(|| uuid.to_string(), str::to_owned)
}

pub fn or_dash(value: Option<impl Display>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

/// In local time, spelled so that `--at` takes it back.
pub fn local(time: Timestamp) -> String {
    When::Time(time).to_string()
}

pub fn counted(count: usize, thing: &str) -> String {
    format!("{count} {thing}{}", if count == 1 { "" } else { "s" })
}
