//! Teleports of a live player: planned here, by the rule that every server uses, and carried out by the plugin.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;
use uuid::Uuid;
use wayhold::change::Outcome;
use wayhold::online::{Departure, Input};
use wayhold::player::StoredPlace;
use wayhold::servers::{HandOverError, RunningServers};
use wayhold::storage::InboxEntry;
use wayhold::{Place, Teleport, TeleportError, Transform, Waypoint};
use wayhold_world::{Route, WARM_UP_DRIFT};

use super::edits::put_off;
use super::link::{Action, Reply};
use super::receipt::Receipt;
use super::terrain::with_terrain;
use super::visit::{Presence, Visit};

/// Why a teleport is not known to have happened.
enum NotMoved {
    Refused(TeleportError),
    /// The plugin could not try it. An operator's teleport then waits in the inbox.
    NotTried(Reply),
}

impl From<TeleportError> for NotMoved {
    fn from(error: TeleportError) -> Self {
        Self::Refused(error)
    }
}

impl Visit {
    /// Moves the player, and tells where they have landed, or `None` if they have left for another server.
    pub async fn teleport(self: Arc<Self>, teleport: Teleport) -> Result<Option<Place>, TeleportError> {
        // They would arrive dead, and respawn there.
        if self.presence.borrow().as_ref().is_some_and(|presence| presence.is_dead) {
            return Err(TeleportError::Vetoed("respawn first".to_owned()));
        }
        self.travel(teleport, None).await.map_err(|cause| match cause {
            NotMoved::Refused(error) => error,
            NotMoved::NotTried(Reply::Gone) => TeleportError::EntityGone,
            NotMoved::NotTried(reply) => TeleportError::Vetoed(reply.to_string()),
        })
    }

    /// As [`teleport`](Self::teleport), for a change from the inbox.
    pub async fn teleport_for(self: Arc<Self>, entry: InboxEntry, teleport: Teleport) -> Input {
        match self.travel(teleport, Some(&entry)).await {
            Ok(_) => Input::Performed,
            Err(NotMoved::Refused(error)) => Input::Teleported(Err(error)),
            Err(NotMoved::NotTried(reply)) => put_off(&reply).await,
        }
    }

    async fn travel(
        self: &Arc<Self>,
        teleport: Teleport,
        entry: Option<&InboxEntry>,
    ) -> Result<Option<Place>, NotMoved> {
        self.update_presence(|presence| presence.teleports += 1);
        if !teleport.warm_up().is_zero() {
            self.stand_still(teleport.warm_up()).await?;
        }
        let _moving = self.moving.lock().await;
        let (player, world) = self.present_holder().map_err(TeleportError::from)?;
        let route = with_terrain(&self.plugin, self.action("spawn"), |atlas| teleport.route(&player, &world, atlas));
        match route.await? {
            Route::Here(place) => {
                self.move_to(&place, teleport, Waypoint::of(&player, &world), entry).await?;
                Ok(Some(place))
            }
            Route::OtherServer { server, world } => {
                self.refer(&server, world.as_deref(), teleport, entry).await?;
                Ok(None)
            }
        }
    }

    async fn stand_still(&self, warm_up: Duration) -> Result<(), TeleportError> {
        let mut seen = self.presence.subscribe();
        // Without reports of their place, nothing shows that they have stood still.
        let start = seen.borrow().clone().ok_or(TeleportError::NoPosition)?;
        let mut interruption = None;
        let interrupted = seen.wait_for(|now| {
            interruption = now.as_ref().and_then(|now| now.interruption_since(&start));
            interruption.is_some()
        });
        _ = timeout(warm_up, interrupted).await;
        interruption.map_or(Ok(()), Err)
    }

    async fn move_to(
        self: &Arc<Self>,
        place: &Place,
        teleport: Teleport,
        left: Waypoint,
        entry: Option<&InboxEntry>,
    ) -> Result<(), NotMoved> {
        let Transform { position, rotation } = place.transform;
        let from =
            StoredPlace { world: Some(left.world.clone()), position: left.position.map(|at| at.to_array().into()) };
        let mut receipt = Receipt::new(entry, &Outcome::moved(from, StoredPlace::from(place)).encode());
        receipt.moved = Some((teleport, left));

        let mut action = self.action_for("teleport", entry).with(receipt.encode()).with(&place.world);
        for coordinate in position.to_array() {
            action = action.with(coordinate);
        }
        for angle in [rotation.pitch, rotation.yaw, rotation.roll] {
            action = action.with(angle.radians());
        }
        match self.plugin.link.call(action).await {
            Reply::Done(_) => Ok(()),
            // They are in a world that saves nobody, so no save will bring the receipt.
            Reply::Unsaved => self.record(receipt, None).map(drop).map_err(|_| NotMoved::NotTried(Reply::Gone)),
            Reply::Failed(cause) => Err(TeleportError::Vetoed(cause).into()),
            reply => Err(NotMoved::NotTried(reply)),
        }
    }

    /// Sends the client to another server. Its receipt comes back with the player's leave, which records the ticket.
    async fn refer(
        &self,
        server: &str,
        world: Option<&str>,
        teleport: Teleport,
        entry: Option<&InboxEntry>,
    ) -> Result<(), NotMoved> {
        let failure = |cause| TeleportError::Server { server: server.to_owned(), cause };
        let run = self.session.run();
        let running =
            RunningServers::read(run.storage()).await.map_err(|error| failure(HandOverError::storage(error)))?;
        let to = running.address_of(server, world, run.name()).map_err(failure)?;

        let ticket = Uuid::new_v4().into_bytes();
        let departure = Departure { server: to.name, teleport, ticket: ticket.to_vec(), entry: entry.cloned() };
        let action = self.action_for("refer", entry).with(Receipt::of_departure(departure).encode());
        match self.plugin.link.call(action.with(to.host).with(to.port).with(hex::encode(ticket))).await {
            Reply::Done(_) => Ok(()),
            Reply::Failed(_) => Err(failure(HandOverError::DidNotArrive).into()),
            Reply::Off => Err(failure(HandOverError::NotSupported).into()),
            reply => Err(NotMoved::NotTried(reply)),
        }
    }

    fn action_for(&self, verb: &'static str, entry: Option<&InboxEntry>) -> Action {
        match entry {
            Some(entry) => self.action(verb).once_as(self.action_id(entry)),
            None => self.action(verb),
        }
    }
}

impl Presence {
    /// Why a warm-up that began at `start` is over.
    fn interruption_since(&self, start: &Self) -> Option<TeleportError> {
        let drift = self.place.transform.position.distance(start.place.transform.position);
        if self.teleports != start.teleports {
            Some(TeleportError::Superseded)
        } else if self.times_hurt != start.times_hurt || self.is_dead {
            Some(TeleportError::Cancelled)
        } else if self.place.world != start.place.world || drift > WARM_UP_DRIFT {
            Some(TeleportError::Moved)
        } else {
            None
        }
    }
}
