use wayhold_document::Value;

use crate::components::own_component;
use crate::{Destination, Ref, Store, Teleport, TeleportError, TeleportHandle, Waypoint};

/// How many places the history keeps. Older ones are forgotten.
pub const MAX_HISTORY: usize = 100;

own_component! {
    /// The places that an entity teleported away from, as a browser keeps pages. It is saved with a player.
    ///
    /// [`Teleport::recorded_as`] appends to it only if the teleport happens.
    TeleportHistory as "Wayhold_TeleportHistory"
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Back,
    Forward,
}

impl Direction {
    fn key(self) -> &'static str {
        if self == Self::Back { "Back" } else { "Forward" }
    }

    fn opposite(self) -> Self {
        if self == Self::Back { Self::Forward } else { Self::Back }
    }
}

impl TeleportHistory {
    /// Pushes a place onto the back stack, and clears the forward stack.
    pub fn append(&mut self, place: &Waypoint) {
        self.push(Direction::Back, vec![place.write()]);
        self.0.insert(Direction::Forward.key(), Vec::new());
    }

    /// Teleports `entity` back by `count` places, across worlds too. The history changes only if that succeeds.
    pub fn back(store: &mut Store, entity: Ref, count: usize) -> TeleportHandle {
        store.teleport(entity, Teleport::to(Destination::Back(count)))
    }

    /// Undoes [`back`](Self::back).
    pub fn forward(store: &mut Store, entity: Ref, count: usize) -> TeleportHandle {
        store.teleport(entity, Teleport::to(Destination::Forward(count)))
    }

    /// How far back one can go.
    #[doc(alias = "getBackSize")]
    pub fn back_size(&self) -> usize {
        self.stack(Direction::Back).len()
    }

    /// How far forward one can go.
    #[doc(alias = "getForwardSize")]
    pub fn forward_size(&self) -> usize {
        self.stack(Direction::Forward).len()
    }

    /// The back stack, nearest first.
    pub fn back_places(&self) -> impl Iterator<Item = Waypoint> {
        self.places(Direction::Back)
    }

    /// The forward stack, nearest first.
    pub fn forward_places(&self) -> impl Iterator<Item = Waypoint> {
        self.places(Direction::Forward)
    }

    /// The place `count` steps away, or the furthest.
    pub(crate) fn peek(history: Option<&Self>, direction: Direction, count: usize) -> Result<Waypoint, TeleportError> {
        let stack = history.map(|history| history.stack(direction)).unwrap_or_default();
        match stack.get(stack.len().saturating_sub(count)) {
            Some(place) => Ok(Waypoint::read(place)?),
            None => Err(TeleportError::HistoryEmpty(if direction == Direction::Back { "back" } else { "forward" })),
        }
    }

    /// The place being left and those passed over go to the other stack, so the total stays the same.
    pub(crate) fn step(&mut self, direction: Direction, count: usize, leaving: &Waypoint) {
        let mut stack = self.stack(direction).to_vec();
        let passed = stack.split_off(stack.len().saturating_sub(count));
        self.0.insert(direction.key(), stack);
        // The first of them is the destination, which belongs on neither stack.
        let passed_over = passed.into_iter().skip(1).rev();
        self.push(direction.opposite(), std::iter::once(leaving.write()).chain(passed_over).collect());
    }

    /// Gives the places that name no server to this one.
    pub(crate) fn assign_to(&mut self, server: &str) {
        for direction in [Direction::Back, Direction::Forward] {
            if self.stack(direction).iter().any(|place| place.get("Server").is_none()) {
                let mut stack = self.stack(direction).to_vec();
                for place in &mut stack {
                    Waypoint::assign(place, server);
                }
                self.0.insert(direction.key(), stack);
            }
        }
    }

    fn push(&mut self, direction: Direction, places: Vec<Value>) {
        let mut stack = [self.stack(direction), &places].concat();
        stack.drain(..stack.len().saturating_sub(MAX_HISTORY));
        self.0.insert(direction.key(), stack);
    }

    fn places(&self, direction: Direction) -> impl Iterator<Item = Waypoint> {
        self.stack(direction).iter().rev().filter_map(|place| Waypoint::read(place).ok())
    }

    /// Nearest last.
    fn stack(&self, direction: Direction) -> &[Value] {
        self.0.get(direction.key()).and_then(Value::as_array).unwrap_or_default()
    }
}
