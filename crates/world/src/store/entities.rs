//! Adding, finding, changing and removing entities, and telling the systems.

use std::any::{Any, TypeId};

use super::Entity;
use crate::systems::ComponentReaction;
use crate::{
    AddReason, AlreadyPresent, CommandBuffer, Component, Holder, Place, PlayerRef, Query, Ref, RemoveReason, Store,
    StoreError, Teleport, TeleportError,
};

impl Store {
    /// Adds an entity. If it has a [`Teleport`], that is performed, and may take it away again at once.
    #[doc(alias = "addEntity")]
    pub fn add_entity(&mut self, mut holder: Holder, reason: AddReason) -> Ref {
        let teleport = holder.remove_component::<Teleport>();
        let entity = self.insert(Entity { holder, client: None });
        self.announce(entity, reason);
        if let Some(teleport) = teleport
            && let Err(error) = self.add_teleport(entity, &teleport)
        {
            tracing::warn!("a new entity's teleport was refused: {error}");
        }
        entity
    }

    /// Takes an entity out, and gives its components.
    ///
    /// A connected player keeps theirs, as after [`PlayerRef::remove_from_store`]: the caller gets a copy.
    #[doc(alias = "removeEntity")]
    pub fn remove_entity(&mut self, entity: Ref, reason: RemoveReason) -> Result<Holder, StoreError> {
        // Cloning runs users' code, so it comes first: a panic after `take` would lose the player.
        let found = self.entity(entity).ok_or(StoreError::InvalidRef)?;
        let player = found.player().map(|player| (player.clone(), found.holder.clone()));
        let (removed, commands) = self.take(entity, reason).ok_or(StoreError::InvalidRef)?;
        let holder = match player {
            Some((player, copy)) => {
                player.detach(removed);
                copy
            }
            None => removed.holder,
        };
        self.apply(commands);
        Ok(holder)
    }

    /// Whether the entity is in this world.
    #[doc(alias = "isValid")]
    pub fn contains(&self, entity: Ref) -> bool {
        self.entity(entity).is_some()
    }

    /// How many entities there are, players included.
    pub fn len(&self) -> usize {
        self.entities.len()
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.entities.is_empty()
    }

    /// All components of an entity.
    #[inline]
    pub fn holder(&self, entity: Ref) -> Option<&Holder> {
        self.entity(entity).map(|entity| &entity.holder)
    }

    /// All components of an entity, to change them without any system hearing of it.
    #[inline]
    pub fn holder_mut(&mut self, entity: Ref) -> Option<&mut Holder> {
        self.entity_mut(entity).map(|entity| &mut entity.holder)
    }

    /// All components of two different entities at once, as for a trade.
    pub fn holders_mut(&mut self, first: Ref, second: Ref) -> Option<[&mut Holder; 2]> {
        if first.store != self.id || second.store != self.id {
            return None;
        }
        Some(self.entities.get_disjoint_mut([first.key, second.key])?.map(|entity| &mut entity.holder))
    }

    /// An entity's component.
    #[doc(alias = "getComponent")]
    pub fn get_component<T: Component>(&self, entity: Ref) -> Option<&T> {
        self.holder(entity)?.get_component()
    }

    /// An entity's component, to change it.
    pub fn get_component_mut<T: Component>(&mut self, entity: Ref) -> Option<&mut T> {
        self.holder_mut(entity)?.get_component_mut()
    }

    /// Adds a component, unless the entity has one of its type. A [`Teleport`] is performed instead.
    #[doc(alias = "addComponent")]
    #[inline]
    pub fn add_component<T: Component>(&mut self, entity: Ref, component: T) -> Result<(), StoreError> {
        if TypeId::of::<T>() != TypeId::of::<Teleport>() && self.get_component::<T>(entity).is_some() {
            return Err(AlreadyPresent(std::any::type_name::<T>()).into());
        }
        self.put_component(entity, component).map(drop)
    }

    /// Adds or replaces a component, and gives back the one that was there. A [`Teleport`] is performed instead.
    #[doc(alias = "putComponent")]
    #[inline]
    pub fn put_component<T: Component>(&mut self, entity: Ref, component: T) -> Result<Option<T>, StoreError> {
        if let Some(teleport) = (&component as &dyn Any).downcast_ref() {
            return match self.add_teleport(entity, teleport) {
                Ok(()) => Ok(None),
                Err(TeleportError::EntityGone) => Err(StoreError::InvalidRef),
                Err(error) => Err(error.into()),
            };
        }
        let replaced = self.holder_mut(entity).ok_or(StoreError::InvalidRef)?.put_component(component);
        if replaced.is_none()
            && let Some(added) = self.get_component::<T>(entity)
        {
            let mut commands = CommandBuffer::new();
            self.notify_added(entity, added, &mut commands);
            self.apply(commands);
        }
        Ok(replaced)
    }

    /// Takes a component away, if the entity has one.
    #[doc(alias = "removeComponent")]
    pub fn remove_component<T: Component>(&mut self, entity: Ref) -> Result<Option<T>, StoreError> {
        let removed = self.holder_mut(entity).ok_or(StoreError::InvalidRef)?.remove_component::<T>();
        if let Some(removed) = &removed {
            let mut commands = CommandBuffer::new();
            self.notify_removed(entity, removed, &mut commands);
            self.apply(commands);
        }
        Ok(removed)
    }

    /// Adds the default `T` if the entity has none.
    #[doc(alias = "ensureComponent")]
    pub fn ensure_component<T: Component + Default>(&mut self, entity: Ref) -> Result<(), StoreError> {
        if self.get_component::<T>(entity).is_some() { Ok(()) } else { self.add_component(entity, T::default()) }
    }

    /// An entity's component, after adding the default if it has none.
    #[doc(alias = "ensureAndGetComponent")]
    pub fn ensure_and_get_component<T: Component + Default>(&mut self, entity: Ref) -> Result<&mut T, StoreError> {
        self.ensure_component::<T>(entity)?;
        Ok(self.holder_mut(entity).ok_or(StoreError::InvalidRef)?.ensure_and_get_component())
    }

    /// Every entity that has all of these components: `store.query::<(Player, TransformComponent)>()`.
    pub fn query<Q: Query>(&self) -> impl Iterator<Item = (Ref, Q::Shared<'_>)> {
        self.entities.iter().filter_map(|(key, entity)| Some((self.reference(key), Q::fetch(&entity.holder)?)))
    }

    /// As [`query`](Self::query), to change them.
    pub fn query_mut<Q: Query>(&mut self) -> impl Iterator<Item = (Ref, Q::Mutable<'_>)> {
        let store = self.id;
        self.entities
            .iter_mut()
            .filter_map(move |(key, entity)| Some((Ref { store, key }, Q::fetch_mut(&mut entity.holder)?)))
    }

    /// The connected player whose entity this is.
    pub fn player(&self, entity: Ref) -> Option<&PlayerRef> {
        self.entity(entity)?.player()
    }

    /// The connected players in this world.
    pub fn players(&self) -> impl Iterator<Item = (Ref, &PlayerRef)> {
        self.players.iter().filter_map(|&key| Some((self.reference(key), self.entities[key].player()?)))
    }

    /// Where an entity stands and looks.
    pub fn place_of(&self, entity: Ref) -> Option<Place> {
        let holder = self.holder(entity)?;
        Some(Place { world: (&self.world).into(), transform: holder.view()? })
    }

    /// Puts an entity in, and tells no system: `announce` does that, once the entity is ready to be seen.
    pub(super) fn insert(&mut self, entity: Entity) -> Ref {
        let player = entity.player().cloned();
        let entity = Ref { store: self.id, key: self.entities.insert(entity) };
        if let Some(player) = player {
            self.players.insert(entity.key);
            player.set_in_world(self.world.clone(), entity);
        }
        entity
    }

    pub(super) fn announce(&mut self, entity: Ref, reason: AddReason) {
        let mut commands = CommandBuffer::new();
        for system in &self.worlds.rules().systems.entity_added {
            commands.collect_from(|commands| system(self, entity, &reason, commands));
        }
        self.apply(commands);
    }

    /// Tells the systems, then takes the entity out. The caller applies their commands once the entity is somewhere else.
    pub(super) fn take(&mut self, entity: Ref, reason: RemoveReason) -> Option<(Entity, CommandBuffer)> {
        self.entity(entity)?;
        let mut commands = CommandBuffer::new();
        for system in &self.worlds.rules().systems.entity_removed {
            commands.collect_from(|commands| system(self, entity, &reason, commands));
        }
        self.fail_waiting(entity, TeleportError::EntityGone);
        let removed = self.entities.remove(entity.key)?;
        if let Some(player) = removed.player() {
            self.players.remove(&entity.key);
            player.set_in_transit();
        }
        Some((removed, commands))
    }

    #[inline]
    pub(super) fn notify_added<T: Component>(&self, entity: Ref, component: &T, commands: &mut CommandBuffer) {
        self.notify(&self.worlds.rules().systems.component_added, entity, component, commands);
    }

    #[inline]
    pub(super) fn notify_removed<T: Component>(&self, entity: Ref, component: &T, commands: &mut CommandBuffer) {
        self.notify(&self.worlds.rules().systems.component_removed, entity, component, commands);
    }

    #[inline]
    fn notify<T: Component>(
        &self,
        systems: &[ComponentReaction],
        entity: Ref,
        component: &T,
        commands: &mut CommandBuffer,
    ) {
        for (_, system) in systems.iter().filter(|(kind, _)| *kind == TypeId::of::<T>()) {
            commands.collect_from(|commands| system(self, entity, component, commands));
        }
    }
}
