//! Which state of a player the leave hooks get.
//!
//! They run before a hand-over too, and that may fail. What they changed must then not stay in storage, nor be there
//! when they run again. That is easy where the world gives a fresh state each time, but a world that saves nobody gives
//! the state from before it only once. So where there are hooks, the newest state is kept here, untouched by them.

use wayhold_document::Document;
use wayhold_world::{Holder, PlayerRef};

use super::Universe;
use crate::decode_player;

#[derive(Default)]
pub(super) struct LeaveHooks {
    newest: Option<Holder>,
    /// What the hooks have made of the player, for as long as they are leaving.
    result: Option<Option<Holder>>,
    /// Whether storage may have what the hooks made of a player who has stayed after all.
    must_be_undone: bool,
}

impl LeaveHooks {
    pub fn have_run(&self) -> bool {
        self.result.is_some()
    }

    /// Takes note of an ordinary snapshot, and gives the state to save.
    pub fn snapshot(&mut self, universe: &Universe, state: Option<Holder>) -> Option<Holder> {
        if !universe.0.hooks.hears_of_leaving() {
            return state;
        }
        let must_be_undone = std::mem::take(&mut self.must_be_undone);
        if state.is_some() {
            self.newest.clone_from(&state);
        } else if must_be_undone {
            return self.newest.clone();
        }
        state
    }

    /// Gives the state that the player leaves with. `loaded` stands in if the world has never given one.
    ///
    /// A player who disconnects during a hand-over has been out of play since the hooks ran, so they do not run again.
    pub fn run(
        &mut self,
        universe: &Universe,
        player: &PlayerRef,
        state: Option<Holder>,
        loaded: Option<&Document>,
        leaving_for: Option<&str>,
    ) -> Option<Holder> {
        let hooks = &universe.0.hooks;
        if !hooks.hears_of_leaving() {
            return state;
        }
        if let Some(result) = &self.result {
            return result.clone();
        }
        if state.is_some() {
            self.newest = state;
        } else if self.newest.is_none() {
            self.newest = decode_player(universe.registry(), player.uuid(), loaded.cloned()).ok();
        }
        let mut result = self.newest.clone();
        if let Some(holder) = &mut result {
            hooks.left(player, holder, leaving_for);
        }
        self.result = Some(result.clone());
        result
    }

    /// The player is back in play.
    pub fn stay(&mut self) {
        self.must_be_undone |= self.result.take().is_some();
    }
}
