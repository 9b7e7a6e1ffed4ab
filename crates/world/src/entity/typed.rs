//! Users' components, which are saved through serde.

use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use wayhold_document::{Document, DocumentError, StoredForm, Value};

use super::holder::{Component, Holder};
use crate::reply::catch_panic;

/// The game's own components keep their version under this key too.
const VERSION_KEY: &str = "Version";

/// A component whose stored form has a version, so that older forms can be migrated as they are loaded.
///
/// Adding a field with a default, or renaming one with `#[serde(alias)]`, needs no version. Use this for the rest: a
/// new unit, a field that splits, another type. Register it with
/// [`register_versioned`](crate::ComponentRegistry::register_versioned). A `Universe` has its registry in the
/// [`Rules`](crate::Rules) that `UniverseBuilder::rules` gives.
///
/// The version is stored under `Version`, so the type must be a struct with no field of that name. A component that was
/// stored without one is version 1. A version above [`VERSION`](Self::VERSION) refuses the player, so that an older
/// program cannot damage what a newer one stored.
///
/// ```
/// use serde::{Deserialize, Serialize};
/// use wayhold_document::{Document, DocumentError, Value};
/// use wayhold_world::{ComponentRegistry, Versioned};
///
/// /// Version 1 counted in gold, and version 2 counts in copper.
/// #[derive(Clone, Serialize, Deserialize)]
/// struct Purse {
///     copper: i64,
/// }
///
/// impl Versioned for Purse {
///     const VERSION: u32 = 2;
///
///     fn migrate(from: u32, stored: &mut Document) -> Result<(), DocumentError> {
///         if from == 1 {
///             let gold = stored.remove("gold");
///             let gold = gold.as_ref().and_then(Value::as_i64).ok_or(DocumentError::field("gold", "not a number"))?;
///             stored.insert("copper", gold * 100);
///         }
///         Ok(())
///     }
/// }
///
/// let mut registry = ComponentRegistry::new();
/// registry.register_versioned::<Purse>("Shop_Purse")?;
///
/// let player = registry.deserialize(Document::parse(r#"{"Components": {"Shop_Purse": {"gold": 3}}}"#)?)?;
/// assert_eq!(player.get_component::<Purse>().unwrap().copper, 300);
///
/// let saved = registry.serialize(&player)?;
/// assert_eq!(saved.at("Components.Shop_Purse"), Some(&r#"{"Version": 2, "copper": 300}"#.parse()?));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait Versioned {
    /// The version that this type reads and writes. Start at 1, and count up.
    const VERSION: u32;

    /// Changes `stored` from version `from` to the next. It is called for each step in turn, without the `Version` key.
    ///
    /// Keys that it leaves alone are kept. An error or a panic refuses the player, and changes nothing that is stored.
    fn migrate(from: u32, stored: &mut Document) -> Result<(), DocumentError>;
}

pub(super) fn read<T>(stored: &Value, holder: &mut Holder) -> Result<(), DocumentError>
where
    T: Component + Serialize + DeserializeOwned,
{
    let (component, form) = run_user_code(|| StoredForm::read::<T>(stored))?;
    holder.put_component(component);
    holder.set_stored_form::<T>(Arc::new(form));
    Ok(())
}

pub(super) fn write<T>(holder: &Holder, stored: Option<&Value>) -> Result<Option<Value>, DocumentError>
where
    T: Component + Serialize + DeserializeOwned,
{
    let Some(component) = holder.get_component::<T>() else { return Ok(holder.unless_removed::<T>(stored)) };
    let changed = encode(component, holder)?;
    Ok(changed.or_else(|| stored.cloned()))
}

pub(super) fn read_versioned<T>(stored: &Value, holder: &mut Holder) -> Result<(), DocumentError>
where
    T: Component + Versioned + Serialize + DeserializeOwned,
{
    let mut fields = fields_of(stored)?;
    let version = version_of(stored)?;
    if version > T::VERSION {
        let problem = format!("{version} is from a newer program; this one reads {}", T::VERSION);
        return Err(DocumentError::field(VERSION_KEY, problem));
    }
    fields.remove(VERSION_KEY);
    for from in version..T::VERSION {
        run_user_code(|| T::migrate(from, &mut fields))?;
    }
    read::<T>(&fields.into(), holder)
}

pub(super) fn write_versioned<T>(holder: &Holder, stored: Option<&Value>) -> Result<Option<Value>, DocumentError>
where
    T: Component + Versioned + Serialize + DeserializeOwned,
{
    let Some(component) = holder.get_component::<T>() else { return Ok(holder.unless_removed::<T>(stored)) };
    let is_current = stored.is_some_and(|stored| version_of(stored) == Ok(T::VERSION));
    let fields = match (encode(component, holder)?, holder.stored_form::<T>()) {
        (Some(changed), _) => fields_of(&changed)?,
        (None, Some(migrated)) if !is_current => fields_of(migrated.value())?,
        (None, _) => return Ok(stored.cloned()),
    };
    if fields.contains_key(VERSION_KEY) {
        return Err(DocumentError::field(VERSION_KEY, "a versioned component cannot have a field of this name"));
    }
    // The version keeps its place among the keys, and otherwise comes first.
    let stored_keys = stored.and_then(Value::as_document).map(Document::keys);
    let place = stored_keys.and_then(|mut keys| keys.position(|key| key == VERSION_KEY)).unwrap_or(0);
    let mut members: Vec<_> = fields.iter().map(|(key, value)| (key, value.clone())).collect();
    members.insert(place.min(members.len()), (VERSION_KEY, T::VERSION.into()));
    Ok(Some(Document::from_iter(members).into()))
}

/// `None` if the component was read from the holder's document, and needs no change there.
fn encode<T>(component: &T, holder: &Holder) -> Result<Option<Value>, DocumentError>
where
    T: Component + Serialize + DeserializeOwned,
{
    run_user_code(|| match holder.stored_form::<T>() {
        Some(form) => form.write(component),
        None => StoredForm::write_new(component).map(Some),
    })
}

fn fields_of(component: &Value) -> Result<Document, DocumentError> {
    component.as_document().cloned().ok_or_else(|| DocumentError::expected("", "an object", Some(component)))
}

fn version_of(stored: &Value) -> Result<u32, DocumentError> {
    let Some(version) = stored.get(VERSION_KEY) else { return Ok(1) };
    let number = version.as_i64().and_then(|number| u32::try_from(number).ok());
    number.ok_or_else(|| DocumentError::expected(VERSION_KEY, "a version number", Some(version)))
}

/// A panic in a user's serde or migration code fails this one load or save.
fn run_user_code<T>(code: impl FnOnce() -> Result<T, DocumentError>) -> Result<T, DocumentError> {
    catch_panic(code).unwrap_or_else(|panic| Err(DocumentError::field("", panic.to_string())))
}
