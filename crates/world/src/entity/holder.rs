use std::any::{Any, TypeId, type_name};
use std::fmt;
use std::sync::Arc;

use wayhold_document::{Document, StoredForm, Value};

use crate::{HeadRotation, Player, TransformComponent, Velocity};

/// Anything that an entity can have one of. It is saved if its type is in the
/// [`ComponentRegistry`](crate::ComponentRegistry), and transient otherwise.
pub trait Component: Any + Clone + Send + Sync {}

impl<T: Any + Clone + Send + Sync> Component for T {}

/// The entity has a component of this type already.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("the entity already has a {0}")]
pub struct AlreadyPresent(pub &'static str);

/// All components of one entity. A clone is deep.
///
/// A store keeps its entities as holders, so moving one between worlds copies no component.
#[derive(Clone, Default)]
pub struct Holder {
    // What a teleport touches is inline, so that it costs one cache miss.
    transform: Option<TransformComponent>,
    head: Option<HeadRotation>,
    velocity: Option<Velocity>,
    player: Option<Player>,
    others: Vec<Slot>,
    /// What was read, with everything that no component type knows.
    pub(crate) stored: Option<Document>,
    /// Whether `stored` is known to have no return point. Looking there would be most of what a player's teleport costs.
    pub(crate) lacks_return_point: bool,
}

#[derive(Clone)]
struct Slot {
    kind: TypeId,
    /// `None` marks a component that was removed, and so must leave `stored` at the next save.
    component: Option<Box<dyn Erased>>,
    /// How a user's component was stored, if it was read from a document.
    form: Option<Arc<StoredForm>>,
}

trait Erased: Any + Send + Sync {
    fn boxed_clone(&self) -> Box<dyn Erased>;
    fn name(&self) -> &'static str;
}

impl<T: Component> Erased for T {
    fn boxed_clone(&self) -> Box<dyn Erased> {
        Box::new(self.clone())
    }

    fn name(&self) -> &'static str {
        type_name::<T>()
    }
}

impl Clone for Box<dyn Erased> {
    fn clone(&self) -> Self {
        (**self).boxed_clone()
    }
}

impl Holder {
    /// An entity with no components.
    pub fn new() -> Self {
        Self::default()
    }

    /// Builds a holder: `Holder::new().with(TransformComponent::default())`.
    #[must_use]
    pub fn with<T: Component>(mut self, component: T) -> Self {
        self.put_component(component);
        self
    }

    /// The component of type `T`.
    #[doc(alias = "getComponent")]
    #[inline]
    pub fn get_component<T: Component>(&self) -> Option<&T> {
        match self.inline::<T>() {
            Some(inline) => inline.as_ref(),
            None => (self.slot::<T>()?.component.as_deref()? as &dyn Any).downcast_ref(),
        }
    }

    /// The component of type `T`, to change it.
    #[inline]
    pub fn get_component_mut<T: Component>(&mut self) -> Option<&mut T> {
        if self.inline::<T>().is_some() {
            return self.inline_mut()?.as_mut();
        }
        let slot = self.others.iter_mut().find(|slot| slot.kind == TypeId::of::<T>())?;
        (slot.component.as_deref_mut()? as &mut dyn Any).downcast_mut()
    }

    /// Adds a component, unless there is one of its type.
    #[doc(alias = "addComponent")]
    pub fn add_component<T: Component>(&mut self, component: T) -> Result<(), AlreadyPresent> {
        if self.get_component::<T>().is_some() {
            return Err(AlreadyPresent(type_name::<T>()));
        }
        self.put_component(component);
        Ok(())
    }

    /// Adds or replaces a component, and gives back the one that was there.
    #[doc(alias = "putComponent")]
    #[inline]
    pub fn put_component<T: Component>(&mut self, component: T) -> Option<T> {
        if let Some(present) = self.get_component_mut() {
            return Some(std::mem::replace(present, component));
        }
        match self.inline_mut() {
            Some(inline) => *inline = Some(component),
            None => self.ensure_slot::<T>().component = Some(Box::new(component)),
        }
        None
    }

    /// Takes a component away.
    #[doc(alias = "removeComponent")]
    pub fn remove_component<T: Component>(&mut self) -> Option<T> {
        self.get_component::<T>()?;
        let boxed = self.ensure_slot::<T>().component.take();
        match self.inline_mut() {
            Some(inline) => inline.take(),
            None => (boxed? as Box<dyn Any>).downcast().ok().map(|component| *component),
        }
    }

    /// Adds the default `T` if there is none.
    #[doc(alias = "ensureComponent")]
    pub fn ensure_component<T: Component + Default>(&mut self) {
        if self.get_component::<T>().is_none() {
            self.put_component(T::default());
        }
    }

    /// The component of type `T`, after adding the default if there is none.
    #[doc(alias = "ensureAndGetComponent")]
    pub fn ensure_and_get_component<T: Component + Default>(&mut self) -> &mut T {
        self.ensure_component::<T>();
        self.get_component_mut().expect("added above")
    }

    /// The types of the components.
    #[doc(alias = "getArchetype")]
    pub fn archetype(&self) -> Archetype {
        fn erased<T: Component>(inline: &Option<T>) -> Option<&dyn Erased> {
            inline.as_ref().map(|component| component as _)
        }
        let inline = [erased(&self.transform), erased(&self.head), erased(&self.velocity), erased(&self.player)];
        let all = inline.into_iter().chain(self.others.iter().map(|slot| slot.component.as_deref())).flatten();
        let mut types: Vec<_> = all.map(|component| (component.name(), (component as &dyn Any).type_id())).collect();
        types.sort_unstable();
        Archetype(types)
    }

    /// Whether there is nothing here, not even a component of an unknown type: a player who was never saved.
    pub fn is_empty(&self) -> bool {
        let unknown = self.stored.as_ref().and_then(|stored| stored.get_document("Components"));
        self.archetype().is_empty() && unknown.is_none_or(Document::is_empty)
    }

    /// A component as it was read, by its name in the document. This is how to see those of unregistered types.
    pub fn stored_component(&self, name: &str) -> Option<&Value> {
        self.stored.as_ref()?.get_document("Components")?.get(name)
    }

    /// Changes a value below `Components` that no registered type covers.
    pub(crate) fn set_stored(&mut self, path: &str, value: impl Into<Value>) {
        if let Err(error) = self.stored.get_or_insert_default().set_at(&format!("Components.{path}"), value) {
            tracing::debug!("left as it is: {error}");
        }
    }

    /// What to store for a `T` that this holder does not have: what was `stored`, unless somebody removed it.
    ///
    /// A holder that was read by a registry without `T` lacks it too, and must not lose it.
    pub(crate) fn unless_removed<T: Component>(&self, stored: Option<&Value>) -> Option<Value> {
        let was_removed = self.slot::<T>().is_some();
        if was_removed { None } else { stored.cloned() }
    }

    pub(crate) fn stored_form<T: Component>(&self) -> Option<&StoredForm> {
        self.slot::<T>()?.form.as_deref()
    }

    pub(crate) fn set_stored_form<T: Component>(&mut self, form: Arc<StoredForm>) {
        self.ensure_slot::<T>().form = Some(form);
    }

    /// Takes over the components of `older` whose types are not `saved`.
    pub(crate) fn keep_transient(&mut self, older: Holder, is_saved: impl Fn(TypeId) -> bool) {
        self.others.extend(older.others.into_iter().filter(|slot| !is_saved(slot.kind)));
    }

    pub(crate) fn components_mut(&mut self) -> impl Iterator<Item = &mut dyn Any> {
        fn any<T: Any>(inline: &mut Option<T>) -> Option<&mut dyn Any> {
            inline.as_mut().map(|component| component as _)
        }
        let inline = [any(&mut self.transform), any(&mut self.head), any(&mut self.velocity), any(&mut self.player)];
        let others =
            self.others.iter_mut().map(|slot| slot.component.as_deref_mut().map(|boxed| boxed as &mut dyn Any));
        inline.into_iter().chain(others).flatten()
    }

    // The inline field for a `T`, if it has one. The compiler settles these comparisons of types,
    // so each call is a field access or nothing.
    #[inline(always)]
    fn inline<T: Component>(&self) -> Option<&Option<T>> {
        (None.or((&self.transform as &dyn Any).downcast_ref()))
            .or((&self.head as &dyn Any).downcast_ref())
            .or((&self.velocity as &dyn Any).downcast_ref())
            .or((&self.player as &dyn Any).downcast_ref())
    }

    #[inline(always)]
    fn inline_mut<T: Component>(&mut self) -> Option<&mut Option<T>> {
        (None.or((&mut self.transform as &mut dyn Any).downcast_mut()))
            .or((&mut self.head as &mut dyn Any).downcast_mut())
            .or((&mut self.velocity as &mut dyn Any).downcast_mut())
            .or((&mut self.player as &mut dyn Any).downcast_mut())
    }

    fn slot<T: Component>(&self) -> Option<&Slot> {
        self.others.iter().find(|slot| slot.kind == TypeId::of::<T>())
    }

    fn ensure_slot<T: Component>(&mut self) -> &mut Slot {
        let index = self.others.iter().position(|slot| slot.kind == TypeId::of::<T>()).unwrap_or_else(|| {
            self.others.push(Slot { kind: TypeId::of::<T>(), component: None, form: None });
            self.others.len() - 1
        });
        &mut self.others[index]
    }
}

impl fmt::Debug for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.archetype().names()).finish()
    }
}

/// A set of component types.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Archetype(Vec<(&'static str, TypeId)>);

impl Archetype {
    /// Whether `T` is one of them.
    pub fn contains<T: Component>(&self) -> bool {
        self.0.iter().any(|(_, kind)| *kind == TypeId::of::<T>())
    }

    /// The types' names in Rust.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().map(|(name, _)| *name)
    }

    /// How many types there are.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
