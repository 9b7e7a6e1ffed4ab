//! A user's reactions to what happens in the worlds.

use std::any::{Any, TypeId};
use std::fmt;
use std::time::Duration;

use crate::{
    AddReason, CommandBuffer, Component, HandOverRequest, Place, PlayerRef, Ref, RemoveReason, Store, Teleport,
    TeleportOutcome, World,
};

/// A teleport that is about to happen.
#[derive(Debug)]
#[non_exhaustive]
pub struct TeleportEvent<'a> {
    /// The world that the entity is in.
    pub store: &'a Store,
    /// Who is about to move.
    pub entity: Ref,
    /// As it was asked for.
    pub teleport: &'a Teleport,
    /// Where it leads, or `None` for another server.
    pub to: Option<Place>,
}

/// A teleport that has ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct TeleportEnded<'a> {
    /// As it was asked for.
    pub teleport: &'a Teleport,
    /// How it ended.
    pub outcome: &'a TeleportOutcome,
    /// Whose it was, if a connected player's.
    pub player: Option<&'a PlayerRef>,
    /// Where the entity stood before. `None` if the teleport never reached a world, or the entity had no position.
    pub from: Option<&'a Place>,
    /// The world in which the teleport left the entity, and its `Ref` there. It may have moved on since. `None` if the
    /// teleport never reached a world.
    pub entity: Option<(&'a World, Ref)>,
}

type Reaction<T> = Box<dyn Fn(&Store, Ref, &T, &mut CommandBuffer) + Send + Sync>;
pub(crate) type ComponentReaction = (TypeId, Reaction<dyn Any>);
type TickSystem = Box<dyn Fn(&mut Store, Duration, &mut CommandBuffer) + Send + Sync>;
type Veto = Box<dyn Fn(&TeleportEvent<'_>) -> Result<(), String> + Send + Sync>;
type TeleportListener = Box<dyn Fn(&TeleportEnded<'_>) + Send + Sync>;
type ChatListener = Box<dyn Fn(&PlayerRef, &str) + Send + Sync>;
type HandOverHandler = Box<dyn Fn(&PlayerRef, HandOverRequest) + Send + Sync>;

/// A user's reactions to what happens in any world. They run in the order in which they were added.
///
/// A panic fails that one call, and what it put in its [`CommandBuffer`] is dropped.
#[derive(Default)]
pub struct Systems {
    pub(crate) tick: Vec<TickSystem>,
    pub(crate) component_added: Vec<ComponentReaction>,
    pub(crate) component_removed: Vec<ComponentReaction>,
    pub(crate) entity_added: Vec<Reaction<AddReason>>,
    pub(crate) entity_removed: Vec<Reaction<RemoveReason>>,
    pub(crate) vetoes: Vec<Veto>,
    pub(crate) teleport_ended: Vec<TeleportListener>,
    pub(crate) chat: Vec<ChatListener>,
    pub(crate) hand_over: Option<HandOverHandler>,
}

impl Systems {
    /// Runs at each tick of each world that has entities, with the time since the last.
    #[doc(alias = "TickingSystem")]
    pub fn on_tick(
        &mut self,
        system: impl Fn(&mut Store, Duration, &mut CommandBuffer) + Send + Sync + 'static,
    ) -> &mut Self {
        self.tick.push(Box::new(system));
        self
    }

    /// Runs when a `T` was added to an entity in a world. For a [`Teleport`], just before the entity moves.
    #[doc(alias = "onComponentAdded", alias = "RefChangeSystem")]
    pub fn on_component_added<T: Component>(
        &mut self,
        system: impl Fn(&Store, Ref, &T, &mut CommandBuffer) + Send + Sync + 'static,
    ) -> &mut Self {
        self.component_added.push(for_component(system));
        self
    }

    /// Runs when a `T` was taken from an entity in a world.
    #[doc(alias = "onComponentRemoved", alias = "RefChangeSystem")]
    pub fn on_component_removed<T: Component>(
        &mut self,
        system: impl Fn(&Store, Ref, &T, &mut CommandBuffer) + Send + Sync + 'static,
    ) -> &mut Self {
        self.component_removed.push(for_component(system));
        self
    }

    /// Runs when an entity has entered a world.
    #[doc(alias = "onEntityAdded", alias = "RefSystem")]
    pub fn on_entity_added(
        &mut self,
        system: impl Fn(&Store, Ref, AddReason, &mut CommandBuffer) + Send + Sync + 'static,
    ) -> &mut Self {
        self.entity_added
            .push(Box::new(move |store, entity, reason, commands| system(store, entity, *reason, commands)));
        self
    }

    /// Runs when an entity is about to leave a world. It can still be read; the commands run once it has gone.
    #[doc(alias = "onEntityRemove", alias = "RefSystem")]
    pub fn on_entity_removed(
        &mut self,
        system: impl Fn(&Store, Ref, RemoveReason, &mut CommandBuffer) + Send + Sync + 'static,
    ) -> &mut Self {
        self.entity_removed
            .push(Box::new(move |store, entity, reason, commands| system(store, entity, *reason, commands)));
        self
    }

    /// Can refuse a teleport by giving a reason. A teleport that waits is asked about before and after.
    pub fn before_teleport(
        &mut self,
        veto: impl Fn(&TeleportEvent<'_>) -> Result<(), String> + Send + Sync + 'static,
    ) -> &mut Self {
        self.vetoes.push(Box::new(veto));
        self
    }

    /// Hears of each teleport once, when it has ended, whatever the outcome. A login is no teleport.
    ///
    /// It runs on the thread that ended the teleport, before the caller's handle resolves, and must not block. That is
    /// not always a world's thread, so it is given no [`Store`]: use [`PlayerRef::execute`] or [`World::execute`].
    ///
    /// ```
    /// # use wayhold_world::*;
    /// # let mut systems = Systems::default();
    /// systems.after_teleport(|ended| {
    ///     if let (Some(player), Some(error)) = (ended.player, ended.outcome.error()) {
    ///         player.send_message(format!("You were not teleported: {error}"));
    ///     }
    /// });
    /// ```
    pub fn after_teleport(&mut self, listener: impl Fn(&TeleportEnded<'_>) + Send + Sync + 'static) -> &mut Self {
        self.teleport_ended.push(Box::new(listener));
        self
    }

    /// Hears each line that a player types, on the thread that received it.
    pub fn on_chat(&mut self, listener: impl Fn(&PlayerRef, &str) + Send + Sync + 'static) -> &mut Self {
        self.chat.push(Box::new(listener));
        self
    }

    /// Carries out teleports to other servers. A `Universe` sets this; without it they fail.
    #[doc(hidden)]
    pub fn on_hand_over(
        &mut self,
        hand_over: impl Fn(&PlayerRef, HandOverRequest) + Send + Sync + 'static,
    ) -> &mut Self {
        self.hand_over = Some(Box::new(hand_over));
        self
    }
}

fn for_component<T: Component>(
    system: impl Fn(&Store, Ref, &T, &mut CommandBuffer) + Send + Sync + 'static,
) -> ComponentReaction {
    let reaction = move |store: &Store, entity, component: &dyn Any, commands: &mut CommandBuffer| {
        system(store, entity, component.downcast_ref().expect("chosen by its type"), commands);
    };
    (TypeId::of::<T>(), Box::new(reaction))
}

impl fmt::Debug for Systems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Systems").finish_non_exhaustive()
    }
}
