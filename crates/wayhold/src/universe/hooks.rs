//! A user's reactions to players who join and leave.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use wayhold_world::{Holder, PlayerRef, Ref, Store};

/// A player who has just entered their first world on this server. See [`on_join`](crate::UniverseBuilder::on_join).
#[derive(Debug)]
#[non_exhaustive]
pub struct JoinEvent<'a> {
    /// Who.
    pub player: &'a PlayerRef,
    /// Their world.
    pub store: &'a mut Store,
    /// Their entity there.
    pub entity: Ref,
    /// Whether storage had nothing of them.
    pub is_new: bool,
}

/// A player who is leaving this server. See [`on_leave`](crate::UniverseBuilder::on_leave).
#[derive(Debug)]
#[non_exhaustive]
pub struct LeaveEvent<'a> {
    /// Who. They are in no world any more.
    pub player: &'a PlayerRef,
    /// What their last save here will store. From a world that saves nobody, it is their state from before that.
    pub holder: &'a mut Holder,
    /// The server that they are being handed over to, if any.
    pub next_server: Option<&'a str>,
}

type JoinHook = dyn Fn(JoinEvent<'_>) + Send + Sync;
type LeaveHook = dyn Fn(LeaveEvent<'_>) + Send + Sync;

#[derive(Default)]
pub(super) struct Hooks {
    pub join: Vec<Arc<JoinHook>>,
    pub leave: Vec<Box<LeaveHook>>,
}

impl Hooks {
    /// Queues each hook as a task of the player's, so that a panic fails that one alone.
    pub fn joined(&self, player: &PlayerRef, is_new: bool) {
        for hook in &self.join {
            let hook = hook.clone();
            let joiner = player.clone();
            player.execute(move |store, entity| hook(JoinEvent { player: &joiner, store, entity, is_new }));
        }
    }

    pub fn hears_of_leaving(&self) -> bool {
        !self.leave.is_empty()
    }

    pub fn left(&self, player: &PlayerRef, holder: &mut Holder, next_server: Option<&str>) {
        for hook in &self.leave {
            if catch_unwind(AssertUnwindSafe(|| hook(LeaveEvent { player, holder, next_server }))).is_err() {
                tracing::error!("a hook panicked as {} left; they are saved all the same", player.name());
            }
        }
    }
}
