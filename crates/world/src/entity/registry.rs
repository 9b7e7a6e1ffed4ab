use std::any::{TypeId, type_name};
use std::borrow::Cow;

use serde::Serialize;
use serde::de::DeserializeOwned;
use wayhold_document::{Document, DocumentError, Value, join_path};

use super::typed::{self, Versioned};
use crate::components::Saved;
use crate::{
    Component, HeadRotation, Holder, Homes, Player, ServerPlaces, TeleportHistory, TransformComponent, UuidComponent,
    Velocity,
};

/// A name or a type is in the registry already.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0} is registered already")]
pub struct AlreadyRegistered(pub String);

/// Which component types are saved, and under which names. The default knows Wayhold's own.
///
/// A component whose name is not registered stays in the document untouched, as does a key that a type does not know.
#[derive(Debug, Clone)]
pub struct ComponentRegistry {
    saved: Vec<Entry>,
    transient: Vec<TypeId>,
}

#[derive(Debug, Clone)]
struct Entry {
    name: Cow<'static, str>,
    kind: TypeId,
    read: Read,
    write: Write,
}

/// Decodes a stored component, and puts it into the holder.
type Read = fn(&Value, &mut Holder) -> Result<(), DocumentError>;

/// Takes the component as it was stored, if it was, and gives what to store, if anything.
type Write = fn(&Holder, Option<&Value>) -> Result<Option<Value>, DocumentError>;

impl Default for ComponentRegistry {
    fn default() -> Self {
        let saved = vec![
            built_in::<Player>(),
            built_in::<TransformComponent>(),
            built_in::<HeadRotation>(),
            built_in::<Velocity>(),
            built_in::<UuidComponent>(),
            built_in::<TeleportHistory>(),
            built_in::<Homes>(),
            built_in::<ServerPlaces>(),
        ];
        Self { saved, transient: Vec::new() }
    }
}

impl ComponentRegistry {
    /// A registry of Wayhold's own components.
    pub fn new() -> Self {
        Self::default()
    }

    /// Saves `T` under `name`, through serde. A stock server keeps only components that are objects, so use a struct.
    ///
    /// The type may change between runs: see [`StoredForm`](wayhold_document::StoredForm) for what is kept, and
    /// [`Versioned`] for changes that serde's attributes cannot express.
    #[doc(alias = "registerComponent")]
    pub fn register<T>(&mut self, name: impl Into<Cow<'static, str>>) -> Result<&mut Self, AlreadyRegistered>
    where
        T: Component + Serialize + DeserializeOwned,
    {
        self.add::<T>(name.into(), typed::read::<T>, typed::write::<T>)
    }

    /// As [`register`](Self::register), and migrates what an older version of `T` stored. [`Versioned`] has an example.
    pub fn register_versioned<T>(&mut self, name: impl Into<Cow<'static, str>>) -> Result<&mut Self, AlreadyRegistered>
    where
        T: Component + Versioned + Serialize + DeserializeOwned,
    {
        self.add::<T>(name.into(), typed::read_versioned::<T>, typed::write_versioned::<T>)
    }

    /// States that `T` is never saved, so that nobody can register it by mistake. An unregistered type is transient too.
    pub fn register_transient<T: Component>(&mut self) -> Result<&mut Self, AlreadyRegistered> {
        self.check_is_new::<T>()?;
        self.transient.push(TypeId::of::<T>());
        Ok(self)
    }

    /// The name under which `T` is saved.
    pub fn name_of<T: Component>(&self) -> Option<&str> {
        self.saved.iter().find(|entry| entry.kind == TypeId::of::<T>()).map(|entry| &*entry.name)
    }

    /// Reads an entity. An empty document gives an empty holder, and an error names the path.
    pub fn deserialize(&self, document: Document) -> Result<Holder, DocumentError> {
        let mut holder = Holder::new();
        match document.get("Components") {
            None => {}
            Some(Value::Document(components)) => {
                for entry in &self.saved {
                    if let Some(value) = components.get(&entry.name) {
                        (entry.read)(value, &mut holder).map_err(|error| entry.locate(error))?;
                    }
                }
            }
            other => return Err(DocumentError::expected("Components", "an object", other)),
        }
        holder.stored = Some(document);
        Ok(holder)
    }

    /// Writes what changed into the document that was read. If nothing did, that very document comes back.
    ///
    /// It fails, and names the path, rather than give a component that [`deserialize`](Self::deserialize) would refuse.
    pub fn serialize(&self, holder: &Holder) -> Result<Document, DocumentError> {
        let mut document = holder.stored.clone().unwrap_or_default();
        let stored = document.get_document("Components").cloned().unwrap_or_default();
        let mut components = stored.clone();
        for entry in &self.saved {
            match (entry.write)(holder, stored.get(&entry.name)).map_err(|error| entry.locate(error))? {
                Some(value) => components.insert(&entry.name, value),
                None => components.remove(&entry.name),
            };
        }
        if !components.is_same(&stored) {
            document.insert("Components", components);
        }
        Ok(document)
    }

    /// Replaces everything that is saved with what `document` holds, and keeps the transient components.
    pub fn reload(&self, holder: &mut Holder, document: Document) -> Result<(), DocumentError> {
        let older = std::mem::replace(holder, self.deserialize(document)?);
        holder.keep_transient(older, |kind| self.saved.iter().any(|entry| entry.kind == kind));
        Ok(())
    }

    fn add<T: Component>(
        &mut self,
        name: Cow<'static, str>,
        read: Read,
        write: Write,
    ) -> Result<&mut Self, AlreadyRegistered> {
        if self.saved.iter().any(|entry| entry.name == name) {
            return Err(AlreadyRegistered(name.into()));
        }
        self.check_is_new::<T>()?;
        self.saved.push(Entry { name, kind: TypeId::of::<T>(), read, write });
        Ok(self)
    }

    fn check_is_new<T: Component>(&self) -> Result<(), AlreadyRegistered> {
        if self.name_of::<T>().is_some() || self.transient.contains(&TypeId::of::<T>()) {
            return Err(AlreadyRegistered(type_name::<T>().to_owned()));
        }
        Ok(())
    }
}

impl Entry {
    fn locate(&self, error: DocumentError) -> DocumentError {
        error.inside(&join_path("Components", &self.name))
    }
}

fn built_in<T: Saved>() -> Entry {
    Entry {
        name: T::NAME.into(),
        kind: TypeId::of::<T>(),
        read: |value, holder| {
            let document = value.as_document().ok_or_else(|| DocumentError::expected("", "an object", Some(value)))?;
            holder.put_component(T::read(document)?);
            Ok(())
        },
        write: |holder, stored| {
            let Some(component) = holder.get_component::<T>() else { return Ok(holder.unless_removed::<T>(stored)) };
            component.check()?;
            let mut document = stored.and_then(Value::as_document).cloned().unwrap_or_default();
            component.write(&mut document);
            Ok(Some(document.into()))
        },
    }
}
