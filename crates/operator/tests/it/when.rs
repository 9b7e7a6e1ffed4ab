//! Moments as people write them.

use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use wayhold_operator::{When, WhenError};

#[test]
fn times_are_read_as_people_write_them() {
    let now: ZonedDateTime = "2026-03-02T09:00+01:00[+01:00]".parse().unwrap();
    let meant: Timestamp = "2026-03-01T13:30Z".parse().unwrap();
    for text in [
        "2026-03-01 14:30",
        "2026-03-01T14:30:00",
        "2026-03-01T13:30:00.000Z",
        "2026-03-01T08:30:00-05:00",
        "2026-03-01 15:30 +0200",
        "2026-03-01 13:30 UTC",
        "2026-03-01_14-30-00",
        "2026/3/1 14:30",
        "01.03.2026 14:30",
        "1 March 2026, 2:30 PM",
        "Mar 1, 2026 at 2:30pm",
        "Yesterday 14:30",
        "14:30",
        "18h30m ago",
        "18 hours 30 minutes ago",
        "1110 min ago",
    ] {
        let Ok(When::Time(time)) = When::parse_at(text, &now) else { panic!("{text}") };
        assert!((meant..meant + SignedDuration::from_secs(1)).contains(&time), "{text}: {time}");
    }
    assert_eq!(When::parse_at("12", &now), Ok(12.into()));
    assert_eq!(When::parse_at("28/02/2026", &now), When::parse_at("02/28/2026", &now));
    assert!(matches!(When::parse_at("01/02/2026 10:00", &now), Err(WhenError::Ambiguous(..))));
    for text in ["", "ago", "01/02/03", "2026-02-30", "25:00", "99999 years ago", "é_t é"] {
        assert!(matches!(When::parse_at(text, &now), Err(WhenError::Unknown(_))), "{text}");
    }
}
