use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Angle, Vector3d, Waypoint};

const BLOCKS_IN_A_CHUNK: f64 = 32.0;

/// Where a teleport leads. It is worked out when the teleport happens, from where the entity is then.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Destination {
    /// X, Y and Z.
    Point([Coordinate; 3]),
    /// The world's spawn for this entity, or the listed one with this index, counted from 0.
    Spawn(Option<usize>),
    /// A remembered place, with its own world and server.
    Waypoint(Box<Waypoint>),
    /// This many steps back in the [`TeleportHistory`](crate::TeleportHistory), or as many as there are.
    Back(usize),
    /// This many steps forward.
    Forward(usize),
    /// One of the player's [`Homes`](crate::Homes). A name can also be a bed's. With none: `home`, else their only one,
    /// else their bed.
    Home(Option<String>),
    /// The nearest usable bed in the world, else its spawn.
    Respawn,
    /// Two above the top block here. It needs terrain.
    Top,
    /// Safe ground within `radius` blocks of the world's spawn. It needs terrain.
    Random {
        /// In blocks.
        radius: u32,
        /// Decides the place.
        seed: u64,
    },
    /// Where the player last stood on the server, else its default spawn. With another world than their own, where
    /// they left that, else its spawn.
    LastPlace,
}

impl<C: Into<Coordinate>> From<[C; 3]> for Destination {
    #[inline]
    fn from(point: [C; 3]) -> Self {
        Self::Point(point.map(Into::into))
    }
}

impl From<Vector3d> for Destination {
    #[inline]
    fn from(point: Vector3d) -> Self {
        point.to_array().into()
    }
}

impl From<Waypoint> for Destination {
    fn from(place: Waypoint) -> Self {
        Self::Waypoint(place.into())
    }
}

/// One coordinate of a destination. It parses from the game's forms: `12.5`, `~`, `~-3`, `c2`, `~c2`, `_` and `_5`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Coordinate {
    /// In blocks.
    Absolute(f64),
    /// In blocks from the entity.
    Relative(f64),
    /// For Y only: in blocks above where one stands on the ground. It needs terrain.
    AboveGround(f64),
}

impl From<f64> for Coordinate {
    #[inline]
    fn from(blocks: f64) -> Self {
        Self::Absolute(blocks)
    }
}

/// `None` keeps the current value, as NaN does in the game.
impl From<Option<f64>> for Coordinate {
    fn from(blocks: Option<f64>) -> Self {
        blocks.map_or(Self::Relative(0.0), Self::Absolute)
    }
}

/// One angle of the head. It parses from degrees: `90`, `~`, `~-45`.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Turn {
    /// To this angle.
    To(Angle),
    /// By this angle, from where the head faces.
    By(Angle),
}

impl Turn {
    /// The angle after turning from `facing`.
    pub fn apply(self, facing: Angle) -> Angle {
        match self {
            Self::To(angle) => angle,
            Self::By(angle) => facing + angle,
        }
    }
}

impl From<Angle> for Turn {
    fn from(angle: Angle) -> Self {
        Self::To(angle)
    }
}

/// The text is not a coordinate or an angle.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{text:?} is not {wanted}")]
pub struct InvalidNumber {
    text: String,
    wanted: &'static str,
}

fn finite(number: &str, may_be_empty: bool) -> Option<f64> {
    if number.is_empty() && may_be_empty {
        Some(0.0)
    } else {
        number.parse().ok().filter(|number: &f64| number.is_finite())
    }
}

impl FromStr for Coordinate {
    type Err = InvalidNumber;

    fn from_str(text: &str) -> Result<Self, InvalidNumber> {
        let blocks = |number: &str, may_be_empty| match number.strip_prefix(['c', 'C']) {
            Some(chunks) => {
                finite(chunks, false).map(|chunks| chunks * BLOCKS_IN_A_CHUNK).filter(|blocks| blocks.is_finite())
            }
            None => finite(number, may_be_empty),
        };
        let coordinate = match (text.strip_prefix('~'), text.strip_prefix('_')) {
            (Some(offset), _) => blocks(offset, true).map(Self::Relative),
            (_, Some(height)) => finite(height, true).map(Self::AboveGround),
            _ => blocks(text, false).map(Self::Absolute),
        };
        let wanted = "a coordinate: use a finite number such as -12.5, or ~3 for a relative one";
        coordinate.ok_or_else(|| InvalidNumber { text: text.to_owned(), wanted })
    }
}

impl FromStr for Turn {
    type Err = InvalidNumber;

    fn from_str(text: &str) -> Result<Self, InvalidNumber> {
        let offset = text.strip_prefix('~');
        let degrees = finite(offset.unwrap_or(text), offset.is_some()).map(|degrees| degrees as f32);
        match degrees.filter(|degrees| degrees.is_finite()).map(Angle::from_degrees) {
            Some(angle) => Ok(if offset.is_some() { Self::By(angle) } else { Self::To(angle) }),
            None => {
                Err(InvalidNumber { text: text.to_owned(), wanted: "an angle: use a finite number of degrees, or ~45" })
            }
        }
    }
}
