use std::fmt;

use crate::reply::catch_panic;
use crate::{AddReason, Component, Holder, Ref, RemoveReason, Store, StoreError};

/// How deep commands may set off reactions that give commands. Deeper ones are dropped: that is a loop.
pub const MAX_REACTION_DEPTH: usize = 64;

type Command = Box<dyn FnOnce(&mut Store) + Send>;

/// What a system changes. It is applied in order once the system has run, and what fails by then is logged.
#[derive(Default)]
pub struct CommandBuffer(Vec<Command>);

impl CommandBuffer {
    /// No commands yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Will call `command`.
    pub fn run(&mut self, command: impl FnOnce(&mut Store) + Send + 'static) {
        self.0.push(Box::new(command));
    }

    /// Will call [`Store::add_component`].
    pub fn add_component<T: Component>(&mut self, entity: Ref, component: T) {
        self.run(move |store| log_failure(store.add_component(entity, component)));
    }

    /// Will call [`Store::put_component`].
    pub fn put_component<T: Component>(&mut self, entity: Ref, component: T) {
        self.run(move |store| log_failure(store.put_component(entity, component)));
    }

    /// Will call [`Store::remove_component`].
    pub fn remove_component<T: Component>(&mut self, entity: Ref) {
        self.run(move |store| log_failure(store.remove_component::<T>(entity)));
    }

    /// Will call [`Store::add_entity`].
    pub fn add_entity(&mut self, holder: Holder, reason: AddReason) {
        self.run(move |store| _ = store.add_entity(holder, reason));
    }

    /// Will call [`Store::remove_entity`].
    pub fn remove_entity(&mut self, entity: Ref, reason: RemoveReason) {
        self.run(move |store| log_failure(store.remove_entity(entity, reason)));
    }

    /// Will call [`Store::cancel_warm_up`].
    pub fn cancel_warm_up(&mut self, entity: Ref) {
        self.run(move |store| _ = store.cancel_warm_up(entity));
    }

    /// Runs a system, and keeps its commands only if it does not panic.
    pub(crate) fn collect_from(&mut self, system: impl FnOnce(&mut Self)) {
        let before = self.0.len();
        if catch_panic(|| system(self)).is_err() {
            self.0.truncate(before);
        }
    }
}

fn log_failure<T>(result: Result<T, StoreError>) {
    if let Err(error) = result {
        tracing::warn!("a system's command failed: {error}");
    }
}

impl Store {
    /// Applies the commands, in order.
    #[inline]
    pub fn apply(&mut self, commands: CommandBuffer) {
        if !commands.0.is_empty() {
            self.apply_each(commands.0);
        }
    }

    fn apply_each(&mut self, commands: Vec<Command>) {
        if self.reaction_depth == MAX_REACTION_DEPTH {
            tracing::error!("systems set each other off {MAX_REACTION_DEPTH} deep, so their commands are dropped");
            return;
        }
        self.reaction_depth += 1;
        for command in commands {
            _ = catch_panic(|| command(self));
        }
        self.reaction_depth -= 1;
    }
}

impl fmt::Debug for CommandBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CommandBuffer({} commands)", self.0.len())
    }
}
