//! How vectors and rotations are spelled in documents. Writing touches only the numbers that changed.

use wayhold_document::{Document, DocumentError, Value};

use crate::{Angle, Rotation, Transform, Vector3d};

const AXES: [&str; 3] = ["X", "Y", "Z"];
const ANGLES: [&str; 3] = ["Pitch", "Yaw", "Roll"];

/// The unit of the angles in a document.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AngleUnit {
    /// Only a world's `Global` spawn, and the sample player of the community's documentation.
    Degrees,
    /// Everything else.
    Radians,
}

impl AngleUnit {
    fn angle(self, number: f64) -> Angle {
        // The game leaves NaN out and reads what is missing as NaN. Neither may reach a client.
        let number = number as f32;
        let number = if number.is_finite() { number } else { 0.0 };
        if self == Self::Degrees { Angle::from_degrees(number) } else { Angle::from_radians(number) }
    }

    fn number(self, angle: Angle) -> f32 {
        if self == Self::Degrees { angle.degrees() } else { angle.radians() }
    }
}

impl Transform {
    /// Reads the game's flat `{X, Y, Z, Pitch, Yaw, Roll}`. A missing angle is zero, and a missing coordinate NaN.
    #[doc(hidden)]
    pub fn from_flat(flat: &Document, unit: AngleUnit) -> Result<Self, DocumentError> {
        Ok(Self { position: read_vector(flat)?, rotation: read_angles(flat, ANGLES, unit)? })
    }

    /// Writes the game's flat `{X, Y, Z, Pitch, Yaw, Roll}`, beside whatever else `flat` holds.
    #[doc(hidden)]
    pub fn write_flat(&self, flat: &mut Document, unit: AngleUnit) {
        write_vector(flat, self.position);
        write_angles(flat, ANGLES, unit, self.rotation);
    }
}

/// Reads the object under `key` with `read`. A missing one reads as empty.
pub(crate) fn read_part<T>(
    parent: &Document,
    key: &str,
    read: impl FnOnce(&Document) -> Result<T, DocumentError>,
) -> Result<T, DocumentError> {
    match parent.get(key) {
        None | Some(Value::Null) => read(&Document::new()),
        Some(Value::Document(part)) => read(part).map_err(|error| error.inside(key)),
        other => Err(DocumentError::expected(key, "an object", other)),
    }
}

/// Lets `write` change the object under `key`, and leaves `parent` untouched if it does not.
pub(crate) fn write_part(parent: &mut Document, key: &str, write: impl FnOnce(&mut Document)) {
    let before = parent.get_document(key).cloned().unwrap_or_default();
    let mut part = before.clone();
    write(&mut part);
    if !part.is_same(&before) {
        parent.insert(key, part);
    }
}

pub(crate) fn read_string<'a>(parent: &'a Document, key: &str) -> Result<Option<&'a str>, DocumentError> {
    match parent.get(key) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text)),
        other => Err(DocumentError::expected(key, "a string", other)),
    }
}

pub(crate) fn read_vector(vector: &Document) -> Result<Vector3d, DocumentError> {
    read_numbers(vector, AXES).map(Vector3d::from)
}

pub(crate) fn write_vector(stored: &mut Document, vector: Vector3d) {
    for (axis, number) in AXES.into_iter().zip(vector.to_array()) {
        let before = read_number(stored, axis);
        if !before.is_ok_and(|before| before == number || (before.is_nan() && number.is_nan())) {
            stored.insert(axis, number);
        }
    }
}

pub(crate) fn read_rotation(rotation: &Document) -> Result<Rotation, DocumentError> {
    let (keys, unit) = spelling_of(rotation);
    read_angles(rotation, keys, unit)
}

pub(crate) fn write_rotation(stored: &mut Document, rotation: Rotation) {
    let (keys, unit) = spelling_of(stored);
    write_angles(stored, keys, unit, rotation);
}

/// The community's documentation shows rotations as X, Y and Z in degrees. A file that does so keeps doing so.
fn spelling_of(rotation: &Document) -> ([&'static str; 3], AngleUnit) {
    let has = |keys: [&str; 3]| keys.iter().any(|key| rotation.contains_key(key));
    if !has(ANGLES) && has(AXES) { (AXES, AngleUnit::Degrees) } else { (ANGLES, AngleUnit::Radians) }
}

fn read_angles(stored: &Document, keys: [&str; 3], unit: AngleUnit) -> Result<Rotation, DocumentError> {
    let [pitch, yaw, roll] = read_numbers(stored, keys)?.map(|number| unit.angle(number));
    Ok(Rotation { pitch, yaw, roll })
}

fn write_angles(stored: &mut Document, keys: [&str; 3], unit: AngleUnit, rotation: Rotation) {
    if stored.contains_key(keys[1]) && read_angles(stored, keys, unit) == Ok(rotation) {
        return;
    }
    for (key, angle) in keys.into_iter().zip([rotation.pitch, rotation.yaw, rotation.roll]) {
        if !read_number(stored, key).is_ok_and(|before| before.is_finite() && unit.angle(before) == angle) {
            stored.insert(key, unit.number(angle));
        }
    }
}

fn read_numbers(stored: &Document, [a, b, c]: [&str; 3]) -> Result<[f64; 3], DocumentError> {
    Ok([read_number(stored, a)?, read_number(stored, b)?, read_number(stored, c)?])
}

fn read_number(stored: &Document, key: &str) -> Result<f64, DocumentError> {
    let Some(value) = stored.get(key) else { return Ok(f64::NAN) };
    value.as_f64().ok_or_else(|| DocumentError::expected(key, "a number", Some(value)))
}
