//! Lets a player in.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;
use std::time::Duration;

use jiff::Timestamp;
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout_at};
use uuid::Uuid;
use wayhold_storage::{Notice, Revision, Run, StorageError};
use wayhold_world::{Atlas, ClientSink, Holder, Message, PlayerRef, Printable, WorldConfig};

use super::Universe;
use super::player_task::PlayerTask;
use super::roster::{Handle, Registration};
use super::writer::{SaveQueue, Writer};
use crate::admission::Refusal;
use crate::commands::MAX_WAITING_COMMANDS;
use crate::online::{Admitted, Host, OnlinePlayer, admit};
use crate::servers::refuse_if_drained;
use crate::{decode_player, encode_player};

/// The longest name that a player can join with, in bytes. The game's own limit is 16.
pub const MAX_PLAYER_NAME_LENGTH: usize = 64;

/// How long a second login waits for the first one's last save.
const EVICTION_WAIT: Duration = Duration::from_secs(15);

/// Who is joining. Whoever builds this has checked that they are who they say.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Login {
    /// Their account.
    pub uuid: Uuid,
    /// Their name, which replaces the stored one.
    pub name: String,
    /// What another server gave their client in a referral.
    pub ticket: Option<Vec<u8>>,
}

impl Login {
    /// A login with no ticket.
    pub fn new(uuid: Uuid, name: impl Into<String>) -> Self {
        Self { uuid, name: name.into(), ticket: None }
    }

    /// Presents a ticket. One that is not good is ignored.
    #[must_use]
    pub fn with_ticket(self, ticket: impl Into<Option<Vec<u8>>>) -> Self {
        Self { ticket: ticket.into().filter(|ticket| !ticket.is_empty()), ..self }
    }
}

/// A player who is taken and loaded, but not yet playing.
struct Loaded {
    machine: OnlinePlayer,
    writer: Writer,
    holder: Holder,
    /// What to tell them once they have entered.
    notices: Vec<Message>,
}

impl Universe {
    /// Whether the folder's bans and whitelist let this player join. With no folder, everybody may.
    pub fn admits(&self, player: Uuid) -> Result<(), Refusal> {
        let Some(admission) = &self.0.admission else { return Ok(()) };
        let answer = admission.admits(player, Timestamp::now());
        if let Err(Refusal::Unreadable(error)) = &answer {
            tracing::error!("nobody can join until this is mended: {error}");
        }
        answer
    }

    /// Loads a player and puts them in their world. `client` is sent `JoinWorld` next.
    ///
    /// If they are connected here already, that connection is ended and saved first. If another server has them, this
    /// waits for its last save. A player who cannot be read is refused, never new. A join that fails or is dropped
    /// stores nothing but what their ticket and their inbox had done by then.
    #[doc(alias = "addPlayer")]
    pub async fn join(&self, login: Login, client: impl ClientSink) -> Result<PlayerRef, StorageError> {
        let Login { uuid, name, ticket } = login;
        if name.trim().is_empty() || name.len() > MAX_PLAYER_NAME_LENGTH || Printable(&name).to_string() != name {
            return Err(StorageError::Invalid(format!(
                "a name has 1 to {MAX_PLAYER_NAME_LENGTH} bytes, and no control characters"
            )));
        }
        // First, so that a second login that is refused does not end the first.
        if let Some(run) = &self.0.run {
            self.wait_for(self.unless_stopping(refuse_if_drained(run))).await?;
        }
        let registration = self.wait_for(self.register(uuid)).await?;
        let loading = async {
            match &self.0.run {
                Some(run) => self.take(run, uuid, ticket.as_deref()).await,
                None => self.load(uuid).await,
            }
        };
        let Loaded { machine, writer, mut holder, notices } = self.wait_for(self.unless_stopping(loading)).await?;
        if let Some(server) = self.server_name() {
            let entered = holder.enter_server(server, None, self.atlas());
            entered.map_err(|error| StorageError::Invalid(error.to_string()))?;
        }
        if self.0.trusts_world_names
            && let Some(world) = holder.world()
        {
            // It fails if the world is running already.
            _ = self.add_world(WorldConfig::new(world));
        }

        let (player, departure) = PlayerRef::new(&self.0.worlds, uuid, &name, holder, self.translating(client));
        // A player's tasks run in order, once they are in a world. So these come before anybody else's.
        self.0.hooks.joined(&player, machine.document().is_none());
        for notice in notices {
            // A client shows no chat before it has entered.
            let told = player.clone();
            player.execute(move |_, _| told.send_message(notice));
        }
        let session = writer.session().map(Arc::downgrade);
        let (task, requests) =
            PlayerTask::new(self.clone(), (player.clone(), departure), machine, writer, registration);
        let (commands, lines) = mpsc::channel(MAX_WAITING_COMMANDS);
        let eviction = task.registration().publish(Handle { player: player.clone(), requests, commands, session });
        player.enter();
        if let Some(reason) = eviction {
            player.disconnect(reason);
        }
        self.0.runtime.spawn(self.0.commands.clone().serve_chat(self.command_host(), (&player).into(), lines));
        self.0.tasks.spawn_on(task.run(), &self.0.runtime);
        Ok(player)
    }

    /// Becomes the only login of this player here, after ending any other and waiting for its last save.
    async fn register(&self, uuid: Uuid) -> Result<Registration, StorageError> {
        let deadline = Instant::now() + EVICTION_WAIT;
        let reason = Message::translation("wayhold.disconnect.secondLogin", "You logged in from another place.");
        loop {
            if let Some(registration) = self.unless_stopping(async { Ok(self.0.roster.register(uuid)) }).await? {
                return Ok(registration);
            }
            if let Some((_, mut last_save)) = self.0.roster.evict(uuid, &reason)
                && timeout_at(deadline, last_save.ended()).await.is_err()
            {
                return Err(StorageError::unavailable(format!("the last visit of player {uuid} is not saved yet")));
            }
        }
    }

    /// From a user's own storage, which has no lease and no inbox.
    async fn load(&self, uuid: Uuid) -> Result<Loaded, StorageError> {
        let holder = self.0.storage.load(uuid).await?;
        let stored = if holder.is_empty() { None } else { Some(encode_player(self.registry(), uuid, &holder)?) };
        Ok(Loaded {
            machine: OnlinePlayer::join(uuid, Host::Live, self.shared_atlas(), stored, Revision::NONE, Vec::new()),
            writer: Writer::Own(SaveQueue::new(uuid, self.0.storage.clone(), &self.0.runtime)),
            holder,
            notices: Vec::new(),
        })
    }

    /// From the storage engine: takes the player's lease, uses their ticket, and applies their inbox.
    async fn take(&self, run: &Run, uuid: Uuid, ticket: Option<&[u8]>) -> Result<Loaded, StorageError> {
        loop {
            let mut arrival_notice = None;
            let place = |stored, destination: &[u8]| {
                let placed;
                (placed, arrival_notice) = self.place_arrival(stored, destination);
                placed
            };
            let joined = run.join_placing(uuid, ticket, place).await?;
            let mut notices = Vec::from_iter(arrival_notice);
            let is_older = |notice: &Notice| matches!(notice, Notice::BackupUsed { .. } | Notice::HistoryUsed { .. });
            if joined.notices.iter().any(is_older) {
                let text = "Your last save was damaged, so an older one was loaded.";
                notices.push(Message::translation("wayhold.login.olderSave", text));
            }
            if let Some(Admitted { machine, session }) = admit(joined, Host::Live, self.shared_atlas()).await? {
                let holder = decode_player(self.registry(), uuid, machine.document().cloned())?;
                return Ok(Loaded { machine, writer: Writer::Session(session.into()), holder, notices });
            }
        }
    }

    fn shared_atlas(&self) -> Arc<dyn Atlas> {
        Arc::new(self.0.worlds.clone())
    }

    /// No step of `work` runs once the worlds have begun to stop, since it would place the player among none.
    pub(super) async fn unless_stopping<T>(
        &self,
        work: impl Future<Output = Result<T, StorageError>>,
    ) -> Result<T, StorageError> {
        let mut stopping = pin!(self.0.stopping.cancelled());
        let mut work = pin!(work);
        poll_fn(|context| {
            let _worlds_stay = self.0.worlds_in_use.read();
            match stopping.as_mut().poll(context) {
                Poll::Ready(()) => Poll::Ready(Err(self.stopping_error())),
                Poll::Pending => work.as_mut().poll(context),
            }
        })
        .await
    }

    fn stopping_error(&self) -> StorageError {
        StorageError::RunEnded { server: self.server_name().unwrap_or("the server").to_owned() }
    }
}
