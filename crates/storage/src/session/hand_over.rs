//! Sending a player to another server, exactly once.

use std::time::Duration;

use bytes::Bytes;
use tokio::time::Instant;
use uuid::Uuid;

use super::join::{Claim, arrival_tag};
use super::queue::Ending;
use super::{Joined, Run, Saving, Session};
use crate::backend::check_key;
use crate::error::within_limit;
use crate::format::{Text, Transfer};
use crate::save::Content;
use crate::{Result, Revision, Save, StorageError};

/// The most that a sender can tell the target. It rides in the player's head.
pub const MAX_DESTINATION_BYTES: usize = 16 * 1024;

/// A player who is saved, released, and expected at another server.
///
/// If it is dropped, they simply stay offline until they join somewhere.
#[derive(Debug)]
#[must_use]
pub struct HandOver {
    run: Run,
    player: Uuid,
    ticket: Bytes,
    revision: Revision,
    deadline: Instant,
}

/// How a [`HandOver`] ended. Whichever take came first decides.
#[derive(Debug)]
pub enum HandOverOutcome {
    /// The target took them, with the ticket.
    Arrived,
    /// Nobody took them in time, so this run has. The ticket is void.
    TakenBack(Box<Joined>),
    /// They joined some server without the ticket, perhaps this one, or were erased. The ticket is void.
    TakenElsewhere,
}

impl Session {
    /// Saves the player, releases them, and records a single-use ticket for the server named `target`, in one commit.
    /// Like a save, it takes its place in order when called. The ticket expires `within` this time from now.
    ///
    /// If the arguments or the document are refused, the session goes on. After any other error it has ended.
    pub fn hand_over<S: Into<Save>, D: Into<Bytes>>(
        &self,
        last: S,
        target: &str,
        destination: D,
        within: Duration,
    ) -> impl Future<Output = Result<HandOver>> + Send + use<S, D> {
        let run = self.run.clone();
        let player = self.player();
        let deadline = Instant::now() + within;
        let ticket = Bytes::copy_from_slice(&run.storage().0.tokens.secret());
        let saving = self.leave_for(last, target, destination, within, ticket.clone());
        async move { Ok(HandOver { revision: saving.await?, run, player, ticket, deadline }) }
    }

    /// As [`hand_over`](Self::hand_over), for a player whose client has left already, with a `ticket` that the caller
    /// made up and that nobody can guess. Nobody takes them back. The target's join waits for this commit.
    pub fn leave_for(
        &self,
        last: impl Into<Save>,
        target: &str,
        destination: impl Into<Bytes>,
        within: Duration,
        ticket: Bytes,
    ) -> Saving {
        let last = last.into();
        let expires = self.run.storage().database_now().saturating_add(within).unwrap_or(jiff::Timestamp::MAX);
        let transfer = Transfer { ticket, target: target.to_owned(), destination: destination.into(), expires };
        match check(self.player(), &last, &transfer) {
            Ok(()) => self.run.shared.enqueue(vec![(self.key, last)], Some(Ending::Transfer(transfer))),
            Err(error) => Saving::failed(error),
        }
    }
}

fn check(player: Uuid, last: &Save, transfer: &Transfer) -> Result<()> {
    check_key(&transfer.target, "a server's name")?;
    within_limit(transfer.destination.len(), MAX_DESTINATION_BYTES, "a hand-over's destination")?;
    match &last.content {
        Content::Document(document) => Text::of(player, document).map(drop),
        _ => Err(StorageError::Invalid(format!("player {player} not handed over: that needs their document"))),
    }
}

impl HandOver {
    /// For the client to present to the target's [`Run::join`].
    pub fn ticket(&self) -> &Bytes {
        &self.ticket
    }

    /// Waits until somebody takes the player, and at the deadline takes them back. This waits out an outage, since the
    /// outcome is not known until storage answers.
    pub async fn outcome(self) -> Result<HandOverOutcome> {
        let storage = self.run.storage();
        let started = Instant::now();
        loop {
            if let Some(outcome) = storage.persist(|| self.try_outcome(), |_| ()).await? {
                return Ok(outcome);
            }
            let _ = tokio::time::timeout_at(self.deadline, storage.pause(self.player, started)).await;
        }
    }

    /// As [`outcome`](Self::outcome), with a deadline of now.
    pub async fn take_back(self) -> Result<HandOverOutcome> {
        Self { deadline: Instant::now(), ..self }.outcome().await
    }

    /// The outcome, if there is one by now. Past the deadline, this tries to take the player back.
    async fn try_outcome(&self) -> Result<Option<HandOverOutcome>> {
        let storage = self.run.storage();
        let is_ours =
            |transfer: &Option<Transfer>| transfer.as_ref().is_some_and(|transfer| transfer.ticket == self.ticket);
        if !is_ours(&storage.head_state(self.player).await?.transfer) {
            // Somebody has taken the player. If they showed the ticket, they tagged their first revision with it.
            let arrived = storage.tagged(self.player, self.revision.next(), arrival_tag(&self.ticket)).await?;
            return Ok(Some(if arrived.is_some() {
                HandOverOutcome::Arrived
            } else {
                HandOverOutcome::TakenElsewhere
            }));
        }
        if Instant::now() < self.deadline {
            return Ok(None);
        }
        self.run.check_open()?;
        let opened = storage.open_player(self.player).await?;
        if !is_ours(&opened.held.head.transfer) {
            return Ok(None);
        }
        let joined = Claim::new(&self.run, opened)?.commit().await?;
        Ok(joined.map(|joined| HandOverOutcome::TakenBack(Box::new(joined))))
    }
}
