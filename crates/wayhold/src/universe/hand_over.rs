//! The storage calls of a hand-over, and what this server tells the others so that they can send it players.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use tokio::time::{sleep, timeout};
use uuid::Uuid;
use wayhold_document::{Bytes, Document};
use wayhold_storage::{HandOverOutcome, Session, StorageError};
use wayhold_world::{HandOverRequest, Message};

use super::Universe;
use crate::online::{Arrival, Commit, Input, arrive, teleport_of_ticket};
use crate::servers::{HandOverError, RunningServers, ServerAddress, ServerInfo};

/// A server that is stopping gives those whom it sent away this long to arrive.
const GRACE_WHEN_STOPPING: Duration = Duration::from_secs(2);

/// The sender's side of one hand-over. Each of the machine's actions starts a step, whose result answers it.
pub(super) struct Sending {
    universe: Universe,
    /// The teleport that asked for it, which is owed an outcome.
    request: Box<HandOverRequest>,
    step: Option<BoxFuture<'static, HandOverStep>>,
    /// Once it is committed: what storage will tell the outcome by.
    committed: Option<Box<wayhold_storage::HandOver>>,
}

/// The result of one step.
pub(super) struct HandOverStep {
    pub input: Input,
    /// The session in which the player was taken back, if they were.
    pub new_session: Option<Session>,
    committed: Option<Box<wayhold_storage::HandOver>>,
}

impl From<Input> for HandOverStep {
    fn from(input: Input) -> Self {
        Self { input, new_session: None, committed: None }
    }
}

impl Sending {
    pub fn new(universe: Universe, request: Box<HandOverRequest>) -> Self {
        Self { universe, request, step: None, committed: None }
    }

    /// Waits for the step under way, or for ever if there is none. Dropping the future loses nothing.
    pub async fn next_step(&mut self) -> HandOverStep {
        let Some(step) = &mut self.step else { return std::future::pending().await };
        let mut result = step.await;
        self.step = None;
        self.committed = result.committed.take();
        result
    }

    fn deadline(&self) -> Duration {
        self.request.deadline.min(self.universe.0.hand_over_deadline)
    }

    pub fn find_server(&mut self) {
        let universe = self.universe.clone();
        let server = self.request.server.clone();
        let world = self.request.world.clone();
        let deadline = self.deadline();
        self.step = Some(Box::pin(async move {
            let found = timeout(deadline, universe.address_of(&server, world.as_deref())).await;
            Input::ServerFound(found.unwrap_or(Err(HandOverError::StorageUnreachable))).into()
        }));
    }

    pub fn commit(&mut self, session: Arc<Session>, commit: Commit, server: &str, destination: Bytes) {
        let committing = session.hand_over(commit, server, destination, self.deadline());
        self.step = Some(Box::pin(async move {
            match committing.await {
                Ok(committed) => {
                    let ticket = committed.ticket().to_vec();
                    let input = Input::HandOverCommitted { ticket, revision: session.revision() };
                    HandOverStep { committed: Some(committed.into()), ..input.into() }
                }
                Err(error) => Input::HandOverFailed { error, session_goes_on: session.may_play() }.into(),
            }
        }));
    }

    pub fn await_arrival(&mut self, player: Uuid) {
        let committed = self.committed.take().expect("the client is referred only after the commit");
        let universe = self.universe.clone();
        self.step = Some(Box::pin(async move {
            let outcome = tokio::select! {
                biased;
                outcome = committed.outcome() => outcome,
                never = universe.void_ticket_when_stopping(player) => never,
            };
            let mut new_session = None;
            let arrival = outcome.map(|outcome| match outcome {
                HandOverOutcome::Arrived => Arrival::Arrived,
                HandOverOutcome::TakenElsewhere => Arrival::TakenElsewhere,
                HandOverOutcome::TakenBack(joined) => {
                    let revision = joined.session.revision();
                    new_session = Some(joined.session);
                    Arrival::TakenBack { revision, inbox: joined.changes }
                }
            });
            HandOverStep { new_session, ..Input::HandOverDecided(arrival).into() }
        }));
    }

    pub fn end(self, result: Result<(), HandOverError>) {
        self.request.end(result);
    }
}

impl Universe {
    /// Tells the other servers where clients reach this one. Until then, they send nobody here.
    pub async fn advertise(&self, host: &str, port: u16) -> Result<(), StorageError> {
        *self.0.address.lock() = Some((host.to_owned(), port));
        self.publish_info();
        match &self.0.run {
            Some(run) => self.wait_for(run.renew()).await,
            None => Ok(()),
        }
    }

    pub(super) fn publish_info(&self) {
        let Some(run) = &self.0.run else { return };
        let Some(address) = self.0.address.lock().clone() else { return };
        let mut info = ServerInfo::new().with_address(address);
        if !self.0.trusts_world_names {
            let worlds = self.worlds().iter().map(|world| world.name().to_owned()).collect();
            info = info.with_worlds(self.atlas().default_world(), worlds);
        }
        run.set_info(info.encode());
    }

    async fn address_of(&self, server: &str, world: Option<&str>) -> Result<ServerAddress, HandOverError> {
        let run = self.0.run.as_ref().ok_or(HandOverError::NotSupported)?;
        let running = RunningServers::read(run.storage()).await.map_err(HandOverError::storage)?;
        running.address_of(server, world, run.name())
    }

    /// Taking a player makes their ticket void, so a server that stops leaves no outcome open. This never resolves.
    async fn void_ticket_when_stopping<T>(&self, player: Uuid) -> T {
        self.0.stopping.cancelled().await;
        sleep(GRACE_WHEN_STOPPING).await;
        if let Some(run) = &self.0.run {
            // Dropping the session releases them again.
            _ = run.join(player, None).await;
        }
        std::future::pending().await
    }

    /// The state of an arriving player, to be stored in the commit that uses their ticket up. If they could not be put
    /// where they were going, it also gives what to tell them.
    pub(super) fn place_arrival(&self, stored: Document, destination: &[u8]) -> (Document, Option<Message>) {
        let (Some(server), Ok(mut holder)) = (self.server_name(), self.registry().deserialize(stored.clone())) else {
            return (stored, None);
        };
        let notice = arrive(&mut holder, server, teleport_of_ticket(destination).as_ref(), self.atlas());
        (self.registry().serialize(&holder).unwrap_or(stored), notice)
    }
}
