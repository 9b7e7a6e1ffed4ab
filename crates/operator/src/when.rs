//! A moment in a player's history, as people write it.

use std::fmt;
use std::str::FromStr;

use jiff::civil::{Date, Time};
use jiff::fmt::strtime;
use jiff::tz::{Offset, TimeZone};
use jiff::{Span, Timestamp, ToSpan, ZonedDateTime};
use serde::{Deserialize, Deserializer};
use wayhold_storage::Revision;

/// Spellings of a date that mean one thing everywhere, once commas and runs of spaces are gone.
const DATES: [&str; 11] = [
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d %B %Y", "%d %b %Y", "%B %d %Y", "%b %d %Y", "%d-%b-%Y",
    "%Y %B %d", "%Y %b %d",
];
const DAY_OR_MONTH_FIRST: [&str; 4] = ["%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"];
/// Clock times, each with how far its last unit reaches, in milliseconds. One is how the game names its backups.
const TIMES: [(&str, i64); 9] = [
    ("%H:%M:%S", 999),
    ("%H:%M:%S%.f", 0),
    ("%H:%M", 0),
    ("%H-%M-%S", 999),
    ("%I:%M:%S %p", 999),
    ("%I:%M %p", 0),
    ("%I:%M%p", 0),
    ("%I %p", 0),
    ("%I%p", 0),
];

/// A revision number, a date and time, or a time ago. A time names the last state at or before it.
///
/// A time without an offset is local. A date alone is the start of that day, and a clock time alone is the last time
/// that the clock showed it. A time to the second takes in all of that second, since that is how history shows times.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum When {
    /// `12`.
    Revision(Revision),
    /// `2026-03-01 14:30`, `1 March 2026 2:30 pm`, `yesterday 18:00`, `2h ago`.
    Time(Timestamp),
}

/// Why the text of a moment was not understood.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum WhenError {
    /// It is in no known form.
    #[error("{0:?} is no revision or time; write 12, \"2026-03-01 14:30\", \"yesterday 18:00\" or \"2h ago\"")]
    Unknown(String),
    /// The day and the month could be either way round.
    #[error("the date could be {0} or {1}; write it as one of those")]
    Ambiguous(Date, Date),
}

impl When {
    /// Reads `text` as somebody means it who writes it at `now`, in that time zone.
    pub fn parse_at(text: &str, now: &ZonedDateTime) -> Result<Self, WhenError> {
        let words = text.replace(',', " ").split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        if let Ok(number) = words.trim_start_matches(['#', 'r']).parse() {
            return Ok(Self::Revision(Revision(number)));
        }
        let time = match words.strip_suffix("ago") {
            Some(span) => span.trim().parse::<Span>().ok().and_then(|span| now.checked_sub(span.abs()).ok()),
            None if words == "now" => Some(now.clone()),
            None => date_and_time(&words, now)?,
        };
        time.map(|time| Self::Time(time.timestamp())).ok_or_else(|| WhenError::Unknown(text.to_owned()))
    }
}

/// Reads a date alone, a clock time alone, or a date and then a clock time. `None` if it is none of them.
fn date_and_time(words: &str, now: &ZonedDateTime) -> Result<Option<ZonedDateTime>, WhenError> {
    if let Some(date) = date(words, now)? {
        return Ok(date.to_zoned_datetime(now.time_zone().clone()).ok());
    }
    let on = |date: Date, (time, zone): (Time, TimeZone)| date.to_datetime(time).to_zoned_datetime(zone).ok();
    if let Some(today) = clock(words, now).and_then(|clock| on(now.date(), clock)) {
        // "14:30" at nine in the morning means yesterday.
        let has_begun = today.timestamp().as_second() <= now.timestamp().as_second();
        return Ok(if has_begun { Some(today) } else { today.yesterday().ok() });
    }
    // Dates and times both have spaces in them, so each place where one could end is tried.
    for (at, _) in words.match_indices([' ', 't', '_']) {
        let Some(clock) = clock(words[at + 1..].trim_start_matches("at "), now) else { continue };
        if let Some(date) = date(&words[..at], now)? {
            return Ok(on(date, clock));
        }
    }
    Ok(None)
}

fn date(words: &str, now: &ZonedDateTime) -> Result<Option<Date>, WhenError> {
    // Two digits are no year: "01/02/03" must not become the year 1.
    let read = |format: &&str| Date::strptime(format, words).ok().filter(|date| date.year() >= 1970);
    let either: Vec<_> = DAY_OR_MONTH_FIRST.iter().filter_map(read).collect();
    match (words, either.as_slice()) {
        ("today", _) => Ok(Some(now.date())),
        ("yesterday", _) => Ok(now.date().yesterday().ok()),
        (_, [first, second]) if first != second => Err(WhenError::Ambiguous(*first, *second)),
        _ => Ok(DATES.iter().find_map(read).or(either.first().copied())),
    }
}

/// A time of day, with the zone that follows it or else the local one.
fn clock(words: &str, now: &ZonedDateTime) -> Option<(Time, TimeZone)> {
    if let Some(time) = time_of_day(words) {
        return Some((time, now.time_zone().clone()));
    }
    let (time, offset) = match ["z", "utc", "gmt"].iter().find_map(|name| words.strip_suffix(name)) {
        Some(time) => (time, Offset::UTC),
        None => {
            let (time, offset) = words.split_at(words.rfind(['+', '-'])?);
            (time, ["%:z", "%z", "%:::z"].iter().find_map(|format| strtime::parse(format, offset).ok()?.offset())?)
        }
    };
    Some((time_of_day(time)?, TimeZone::fixed(offset)))
}

fn time_of_day(words: &str) -> Option<Time> {
    for (format, reach) in TIMES {
        if let Ok(time) = Time::strptime(format, words.trim()) {
            return Some(time + reach.milliseconds());
        }
    }
    None
}

impl From<Revision> for When {
    fn from(revision: Revision) -> Self {
        Self::Revision(revision)
    }
}

impl From<u64> for When {
    fn from(revision: u64) -> Self {
        Self::Revision(Revision(revision))
    }
}

impl FromStr for When {
    type Err = WhenError;

    fn from_str(text: &str) -> Result<Self, WhenError> {
        Self::parse_at(text, &ZonedDateTime::now())
    }
}

impl<'de> Deserialize<'de> for When {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl fmt::Display for When {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Revision(revision) => write!(f, "revision {revision}"),
            Self::Time(time) => time.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M:%S").fmt(f),
        }
    }
}
