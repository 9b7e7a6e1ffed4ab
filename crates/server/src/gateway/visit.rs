//! One player who is online on a stock server.
//!
//! A visit is a driver of [`OnlinePlayer`]. It pushes the plugin's saves into the machine, and carries out the machine's
//! actions through the plugin. No lock is held while anything is awaited: each step that takes time is a task.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{MissedTickBehavior, interval, timeout};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;
use wayhold::document::DocumentError;
use wayhold::online::{self, CommitId, Departure, Input, Lease, OnlinePlayer, PushedSave};
use wayhold::storage::{Event, Result, Revision, Saving, Session, Summary};
use wayhold::{
    ComponentRegistry, Document, HeadRotation, Holder, Message, Place, Player, StorageError, TeleportHistory,
    TransformComponent, Waypoint,
};

use super::link::{Action, Reply};
use super::own_components::{change_typed, lay_over};
use super::plugin::Plugin;
use super::receipt::Receipt;

/// How often changes that wait are tried again. The game saves only every ten seconds, so this also asks for a save.
const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// What the history calls the place where a player died.
const DEATH: &str = "Death";

pub(super) struct Visit {
    pub session: Session,
    pub plugin: Arc<Plugin>,
    /// What the plugin has last seen of the player. `None` until they have entered a world.
    pub presence: watch::Sender<Option<Presence>>,
    /// Held by the teleport under way. Each is planned from where the one before has left the player.
    pub moving: tokio::sync::Mutex<()>,
    /// Cancelled when they have left, or this process no longer serves their server.
    pub ended: CancellationToken,
    state: Mutex<State>,
}

#[derive(Clone)]
pub(super) struct Presence {
    pub name: Arc<str>,
    /// A quarter of a second old at most.
    pub place: Place,
    pub is_dead: bool,
    /// How often they have been hurt, and how many teleports have begun. Either ends a warm-up.
    pub times_hurt: u64,
    pub teleports: u64,
}

struct State {
    machine: OnlinePlayer,
    /// The newest state that the game has saved, with the gateway's own components as they are now.
    latest: Document,
    /// The highest number of the plugin's saves so far.
    sequence: u64,
}

/// One of the plugin's saves.
pub(super) struct PluginSave {
    pub document: Document,
    pub sequence: u64,
    /// For a copy that another plugin has loaded and changed. The live player's saves have none.
    pub based_on: Option<Revision>,
    pub receipts: Vec<Receipt>,
}

impl Visit {
    /// `notice` is what to tell the player once they have entered.
    pub fn start(
        machine: OnlinePlayer,
        session: Session,
        plugin: Arc<Plugin>,
        latest: Document,
        notice: Option<Message>,
    ) -> Arc<Self> {
        let visit = Arc::new(Self {
            state: Mutex::new(State { machine, latest, sequence: session.resumed_after() }),
            session,
            presence: watch::Sender::default(),
            moving: tokio::sync::Mutex::default(),
            ended: plugin.closed.child_token(),
            plugin,
        });
        visit.spawn(visit.clone().follow_inbox(notice));
        visit
    }

    pub fn player(&self) -> Uuid {
        self.session.player()
    }

    pub fn action(&self, verb: &'static str) -> Action {
        Action::for_player(verb, self.player(), self.session.fence())
    }

    pub fn tell(&self, message: &Message) {
        self.plugin.link.send(&self.action("tell").with(self.plugin.text_of(message)));
    }

    /// Has the game save the player now. Once this is answered, every receipt from before has come too.
    pub async fn refresh(&self) -> Reply {
        self.plugin.link.call(self.action("save")).await
    }

    /// The player as they were last saved, standing where they were last seen.
    pub fn present_state(&self) -> Result<Document, DocumentError> {
        let mut player = self.state.lock().latest.clone();
        change_typed(&mut player, |holder| self.put_in_place(holder))?;
        Ok(player)
    }

    /// As [`present_state`](Self::present_state), with the name of their world.
    pub fn present_holder(&self) -> Result<(Holder, String), DocumentError> {
        let mut holder = ComponentRegistry::new().deserialize(self.state.lock().latest.clone())?;
        let world = self.put_in_place(&mut holder);
        Ok((holder, world))
    }

    fn put_in_place(&self, player: &mut Holder) -> String {
        if let Some(Presence { place: Place { world, transform }, .. }) = &*self.presence.borrow() {
            player.ensure_and_get_component::<Player>().set_world(world);
            player.put_component(TransformComponent::new(transform.position, transform.rotation.upright()));
            player.put_component(HeadRotation { rotation: transform.rotation });
        }
        player.world().map_or_else(|| self.plugin.description.borrow().default_world.clone(), str::to_owned)
    }

    /// Stores a save, and gives its revision and what was stored. After an error that may pass, the plugin sends the
    /// same save again, and its number makes that harmless.
    pub async fn save(self: &Arc<Self>, save: PluginSave) -> Result<(Revision, Document)> {
        let PluginSave { mut document, sequence, based_on, receipts } = save;
        let name = self.presence.borrow().as_ref().map(|seen| seen.name.clone());
        let saving = self.commit(|state| {
            let is_new = sequence > state.sequence;
            if is_new {
                state.sequence = sequence;
                record_teleports(&mut state.latest, &receipts);
                if let (Some(name), Some(shown_as)) = (&name, Summary::nameplate_in(&document)) {
                    Summary::note_account(&mut state.latest, name, shown_as);
                }
            }
            lay_over(&mut document, &state.latest);
            if is_new && based_on.is_none() {
                state.latest = document.clone();
            }
            let marks = receipts.iter().filter_map(Receipt::mark).collect();
            state.machine.push_save(PushedSave {
                document: document.clone(),
                sequence: Some(sequence),
                based_on,
                marks,
            })
        })?;
        let revision = saving.first_attempt().await?;
        // Storage refuses a copy that is stale, so it is the player's state only now.
        if based_on.is_some() {
            let latest = &mut self.state.lock().latest;
            lay_over(&mut document, latest);
            *latest = document.clone();
        }
        Ok((revision, document))
    }

    /// Changes the gateway's own components, which needs nothing of the game. `change` gets the player as they are now,
    /// and their world. Whatever else it does to them is dropped, and so is everything if it fails.
    pub fn change_own<E>(
        self: &Arc<Self>,
        change: impl FnOnce(&mut Holder, &str) -> Result<(), E>,
    ) -> Result<Result<Saving, E>> {
        let (pushed, commits) = self.drive(|state| {
            let mut changed = state.latest.clone();
            let result = change_typed(&mut changed, |holder| {
                let world = self.put_in_place(holder);
                change(holder, &world)
            });
            if let Err(refusal) = result.map_err(|source| StorageError::Unstorable { player: self.player(), source })? {
                return Ok(Err(refusal));
            }
            lay_over(&mut state.latest, &changed);
            state.push_own(None).map(Ok)
        });
        Ok(pushed?.map(|id| saving_of(id, commits)))
    }

    /// Stores the own components of `changed`, if given, and records a receipt that no save of the game will bring.
    pub fn record(self: &Arc<Self>, receipt: Receipt, changed: Option<&Document>) -> Result<Saving> {
        self.commit(|state| {
            if let Some(changed) = changed {
                lay_over(&mut state.latest, changed);
            }
            state.push_own(Some(receipt))
        })
    }

    /// Stores the player as the gateway has them, with no save of the game.
    pub fn store_latest(self: &Arc<Self>) -> Result<Saving> {
        self.commit(|state| state.push_own(None))
    }

    /// Releases the player after the saves already made, with a ticket if they left because they were referred.
    pub async fn leave(self: &Arc<Self>, departure: Option<Departure>) -> Result<Revision> {
        self.ended.cancel();
        let (told, mut commits) = self.drive(|state| match departure {
            Some(departure) => state.machine.leave_for(state.latest.clone(), departure),
            None => {
                state.machine.handle(Input::Left(Ok(None)));
                Ok(())
            }
        });
        told?;
        // There is none if two requests have left at once, and the other made the commit.
        let (_, saving) = commits.pop().ok_or(StorageError::SessionEnded { player: self.player() })?;
        saving.first_attempt().await
    }

    /// Takes in where the plugin has seen the player.
    pub fn see(self: &Arc<Self>, name: &str, place: Place, is_dead: bool) {
        let mut has_died = false;
        self.presence.send_modify(|presence| match presence {
            Some(seen) => {
                has_died = is_dead && !seen.is_dead;
                seen.place = place;
                seen.is_dead = is_dead;
            }
            None => *presence = Some(Presence { name: name.into(), place, is_dead, times_hurt: 0, teleports: 0 }),
        });
        if has_died {
            let noted = self.change_own(|player, world| {
                let place = Waypoint { message: DEATH.to_owned(), ..Waypoint::of(player, world) };
                player.ensure_and_get_component::<TeleportHistory>().append(&place);
                Ok::<(), std::convert::Infallible>(())
            });
            if let Err(error) = noted {
                tracing::warn!("player {} cannot go back to where they died: {error}", self.player());
            }
        }
    }

    pub fn update_presence(&self, change: impl FnOnce(&mut Presence)) {
        self.presence.send_modify(|presence| {
            if let Some(presence) = presence {
                change(presence);
            }
        });
    }
}

/// Driving the machine.
impl Visit {
    async fn follow_inbox(self: Arc<Self>, notice: Option<Message>) {
        self.await_first_save().await;
        if let Some(notice) = notice {
            self.tell(&notice);
        }
        let mut retries = interval(RETRY_INTERVAL);
        retries.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                event = self.session.event() => match event {
                    Some(Event::Change(entry)) => self.handle(Input::ChangeArrived(entry)),
                    Some(Event::Lost) => self.handle(Input::Lease(Lease::Lost)),
                    // The plugin keeps the lease, and hears of each failed save.
                    Some(_) => {}
                    None => return,
                },
                _ = retries.tick() => {
                    self.handle(Input::AutosaveDue);
                    if self.state.lock().machine.has_waiting_changes() {
                        self.refresh().await;
                    }
                }
            }
        }
    }

    /// No change starts before this. A new player is then in storage. And after a restart of the gateway, the receipts
    /// have come of all that the plugin did for the one before, so no change that is done is planned again.
    async fn await_first_save(&self) {
        self.plugin.described().await;
        let mut presence = self.presence.subscribe();
        loop {
            // A build that reports no places is simply asked again.
            _ = timeout(RETRY_INTERVAL, presence.changed()).await;
            if !matches!(self.refresh().await, Reply::Gone | Reply::Away | Reply::NoAnswer) {
                return;
            }
        }
    }

    fn handle(self: &Arc<Self>, input: Input) {
        self.drive(|state| state.machine.handle(input));
    }

    fn commit(self: &Arc<Self>, push: impl FnOnce(&mut State) -> Result<CommitId>) -> Result<Saving> {
        let (pushed, commits) = self.drive(push);
        Ok(saving_of(pushed?, commits))
    }

    /// Tells the machine something, carries out its actions, and gives the commits among them. One lock covers it all,
    /// so commits reach storage in the machine's order.
    fn drive<T>(self: &Arc<Self>, tell: impl FnOnce(&mut State) -> T) -> (T, Vec<(CommitId, Saving)>) {
        let mut state = self.state.lock();
        let result = tell(&mut state);
        let mut commits = Vec::new();
        while let Some(action) = state.machine.poll_action() {
            match action {
                online::Action::Commit { id, commit, .. } => {
                    let saving = commit.send(&self.session);
                    commits.push((id, saving.clone()));
                    let visit = self.clone();
                    tokio::spawn(async move { visit.handle(Input::Committed(id, saving.await)) });
                }
                // The plugin saves the state before a change in the very task that makes the change.
                online::Action::TakeSnapshot { .. } => state.machine.handle(Input::Snapshot(Ok(None))),
                online::Action::Edit { entry, revision } => self.answer_with(self.clone().edit(entry, revision)),
                online::Action::Teleport(teleport) => {
                    let entry = state.machine.change_under_way().expect("the machine has just begun it").clone();
                    self.answer_with(self.clone().teleport_for(entry, teleport));
                }
                online::Action::Tell(message) => self.tell(&message),
                online::Action::Disconnect(reason) => {
                    self.plugin.link.send(&self.action("kick").with(self.plugin.text_of(&reason.into())));
                }
                // The request that leaves applies the inbox, and the rest is asked only of a host that can stop play.
                _ => {}
            }
        }
        (result, commits)
    }

    fn answer_with(self: &Arc<Self>, step: impl Future<Output = Input> + Send + 'static) {
        let visit = self.clone();
        self.spawn(async move { visit.handle(step.await) });
    }

    fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.ended.clone().run_until_cancelled_owned(work));
    }
}

impl State {
    fn push_own(&mut self, receipt: Option<Receipt>) -> Result<CommitId> {
        record_teleports(&mut self.latest, receipt.as_slice());
        let marks = receipt.iter().filter_map(Receipt::mark).collect();
        self.machine.push_save(PushedSave { document: self.latest.clone(), marks, ..PushedSave::default() })
    }
}

fn saving_of(pushed: CommitId, commits: Vec<(CommitId, Saving)>) -> Saving {
    commits.into_iter().find(|(id, _)| *id == pushed).expect("a push is committed at once").1
}

/// Adds the teleports that have happened to the player's history.
fn record_teleports(player: &mut Document, receipts: &[Receipt]) {
    for (teleport, left) in receipts.iter().filter_map(|receipt| receipt.moved.as_ref()) {
        let mut changed = player.clone();
        // A history that cannot be read must not keep the player from being saved.
        if change_typed(&mut changed, |holder| teleport.record(holder, left.clone())).is_ok() {
            lay_over(player, &changed);
        }
    }
}
