//! The task that drives one player's [`OnlinePlayer`].
//!
//! It turns what happens in the worlds and in storage into the machine's inputs, and carries out
//! the machine's actions. Whatever takes time is kept in a field and awaited beside all the rest, so that no wait can
//! hold up a save or a pause.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, OptionFuture};
use tokio::sync::{mpsc, oneshot};
use wayhold_storage::{Event, Revision, StorageError};
use wayhold_world::{Holder, Message, PlayerRef, Reply, ServerEvent, TaskError};

use super::hand_over::{HandOverStep, Sending};
use super::leave_hooks::LeaveHooks;
use super::requests::{Request, TradeTurn};
use super::roster::Registration;
use super::writer::{PendingCommit, PendingCommits, Saving, Writer};
use super::{Universe, live_change};
use crate::online::{Action, CommitId, DisconnectReason, Input, Lease, OnlinePlayer, PauseReason, SnapshotResult};
use crate::{change, encode_player};

pub(super) struct PlayerTask {
    universe: Universe,
    player: PlayerRef,
    machine: OnlinePlayer,
    writer: Writer,
    registration: Registration,

    requests: mpsc::UnboundedReceiver<Request>,
    /// Those who wait for the machine's answer, oldest first.
    save_requests: VecDeque<oneshot::Sender<Result<Saving, StorageError>>>,
    trade_requests: VecDeque<oneshot::Sender<Option<TradeTurn>>>,
    hand_over: Option<Sending>,

    /// Gives the player's last state. `None` once it has.
    departure: Option<Reply<Option<Holder>>>,
    snapshot: Option<Reply<Option<Holder>>>,
    /// The server that the awaited snapshot is handed over to, if any.
    leaving_for: Option<String>,
    /// The edit or teleport that the world is applying. It gives `None` if the player leaves first.
    change: Option<BoxFuture<'static, Option<Input>>>,
    commits: PendingCommits,
    /// While play is stopped: why, and whether the player was in a world then.
    pause: Option<(PauseReason, Reply<bool>)>,
    /// Boxed, since it has room for two players.
    leave_hooks: Box<LeaveHooks>,
}

impl PlayerTask {
    /// Also gives the sender for its requests.
    pub fn new(
        universe: Universe,
        (player, departure): (PlayerRef, Reply<Option<Holder>>),
        machine: OnlinePlayer,
        writer: Writer,
        registration: Registration,
    ) -> (Self, mpsc::UnboundedSender<Request>) {
        let (sender, requests) = mpsc::unbounded_channel();
        let task = Self {
            universe,
            player,
            machine,
            writer,
            registration,
            requests,
            save_requests: VecDeque::new(),
            trade_requests: VecDeque::new(),
            hand_over: None,
            departure: Some(departure),
            snapshot: None,
            leaving_for: None,
            change: None,
            commits: PendingCommits::default(),
            pause: None,
            leave_hooks: Box::default(),
        };
        (task, sender)
    }

    pub fn registration(&self) -> &Registration {
        &self.registration
    }

    pub async fn run(mut self) {
        let clock = self.universe.0.clock.clone();
        // The first save is at once, so that a new player or a new name can be found in storage.
        let mut autosave = clock.sleep_until(clock.now());
        while !self.machine.has_ended() {
            let event = OptionFuture::from(self.writer.session().map(|session| session.event()));
            let step = OptionFuture::from(self.hand_over.as_mut().map(Sending::next_step));
            tokio::select! {
                biased;
                Some(input) = OptionFuture::from(self.change.as_mut()) => self.on_change_ended(input),
                Some(state) = OptionFuture::from(self.snapshot.as_mut()) => self.on_snapshot(state),
                Some(state) = OptionFuture::from(self.departure.as_mut()) => Box::pin(self.on_departure(state)).await,
                Some(Some(event)) = event => self.on_storage_event(event),
                (commit, result) = self.commits.next() => self.on_committed(&commit, result),
                Some(step) = step => self.on_hand_over_step(step),
                () = &mut autosave => {
                    autosave = clock.sleep_until(self.universe.next_autosave(self.player.uuid()));
                    self.machine.handle(Input::AutosaveDue);
                }
                Some(request) = self.requests.recv() => self.on_request(request),
            }
            self.perform_actions().await;
        }
        // A player who was removed has no last save, and the hooks must still hear that they have gone.
        if self.universe.0.hooks.hears_of_leaving()
            && !self.leave_hooks.have_run()
            && let Some(departure) = self.departure.take()
        {
            self.run_leave_hooks(departure.await.unwrap_or_default());
        }
    }

    fn on_change_ended(&mut self, input: Option<Input>) {
        self.change = None;
        if let Some(input) = input {
            self.machine.handle(input);
        }
    }

    /// The world may have applied the change and then taken a state, both since the change was last polled. The machine
    /// must hear of the change first, or it would commit that state without the change's mark.
    fn report_change_if_ended(&mut self) {
        if let Some(input) = self.change.as_mut().and_then(FutureExt::now_or_never) {
            self.on_change_ended(input);
        }
    }

    fn on_snapshot(&mut self, state: Result<Option<Holder>, TaskError>) {
        self.snapshot = None;
        let snapshot = match state {
            // Their last state follows, and answers for this one.
            Err(TaskError::PlayerLeft) => return,
            Err(error) => Err(StorageError::Invalid(format!("player {} not saved: {error}", self.player.uuid()))),
            Ok(state) if self.leaving_for.is_some() => {
                let state = self.run_leave_hooks(state);
                self.encode(state)
            }
            Ok(state) => {
                let state = self.leave_hooks.snapshot(&self.universe, state);
                self.encode(state)
            }
        };
        self.report_change_if_ended();
        self.machine.handle(Input::Snapshot(snapshot));
    }

    async fn on_departure(&mut self, state: Result<Option<Holder>, TaskError>) {
        self.departure = None;
        self.report_change_if_ended();
        // In a world that saves nobody, a snapshot that has just come may be the only copy of the state from before it.
        if let Some(state) = self.snapshot.as_mut().and_then(Reply::try_take) {
            self.on_snapshot(state);
            self.perform_actions().await;
        }
        self.leaving_for = None;
        let state = self.run_leave_hooks(state.unwrap_or_default());
        let last_state = self.encode(state);
        self.machine.handle(Input::Left(last_state));
    }

    fn run_leave_hooks(&mut self, state: Option<Holder>) -> Option<Holder> {
        let loaded = self.machine.document();
        self.leave_hooks.run(&self.universe, &self.player, state, loaded, self.leaving_for.as_deref())
    }

    fn encode(&mut self, state: Option<Holder>) -> SnapshotResult {
        let Some(holder) = state else { return Ok(None) };
        let document = encode_player(self.universe.registry(), self.player.uuid(), &holder);
        match &document {
            Ok(_) => self.writer.note_snapshot(holder),
            Err(error) => self.log_failure(error),
        }
        document.map(Some)
    }

    fn on_storage_event(&mut self, event: Event) {
        match event {
            Event::Change(entry) => self.machine.handle(Input::ChangeArrived(entry)),
            Event::LeaseInDoubt => self.machine.handle(Input::Lease(Lease::InDoubt)),
            Event::LeaseRestored => self.machine.handle(Input::Lease(Lease::Held)),
            Event::Lost => self.machine.handle(Input::Lease(Lease::Lost)),
            // A final error is logged when its commit ends.
            Event::SaveFailing(error) if error.is_transient() => self.log_failure(&error),
            _ => {}
        }
    }

    fn on_committed(&mut self, commit: &PendingCommit, result: Result<Revision, StorageError>) {
        match &result {
            Ok(_) => self.universe.0.counters.save_time.record(self.universe.now() - commit.started),
            Err(error) => self.log_failure(error),
        }
        self.machine.handle(Input::Committed(commit.id, result));
    }

    fn on_hand_over_step(&mut self, step: HandOverStep) {
        if let Some(session) = step.new_session {
            let session = Arc::new(session);
            self.registration.set_session(&session);
            self.writer = Writer::Session(session);
        }
        self.machine.handle(step.input);
    }

    fn on_request(&mut self, request: Request) {
        match request {
            Request::Save(answer) => {
                self.save_requests.push_back(answer);
                self.machine.request_save();
            }
            Request::BeginTrade(answer) => {
                self.trade_requests.push_back(answer);
                self.machine.request_trade();
            }
            Request::EndTrade(traded) => {
                let (document, saving) = traded.map(|traded| *traded).unzip();
                if let (Some(id), Some(saving)) = (self.machine.end_trade(document), saving) {
                    self.watch(id, saving);
                }
            }
            Request::HandOver(hand_over) => match self.machine.request_hand_over(hand_over.teleport.clone()) {
                Ok(()) => self.hand_over = Some(Sending::new(self.universe.clone(), hand_over)),
                Err(cause) => hand_over.end(Err(cause)),
            },
        }
    }

    async fn perform_actions(&mut self) {
        while let Some(action) = self.machine.poll_action() {
            self.perform(action).await;
        }
    }

    async fn perform(&mut self, action: Action) {
        match action {
            // `Universe::join` has dealt with these.
            Action::Admit | Action::JoinAgain => {}
            Action::TakeSnapshot { leaving_for } => {
                self.snapshot = Some(self.player.snapshot(false));
                self.leaving_for = leaving_for;
            }
            Action::Commit { id, commit, save_requests } => {
                let saving = self.writer.send(commit);
                for request in self.save_requests.drain(..save_requests) {
                    _ = request.send(Ok(saving.clone()));
                }
                self.watch(id, saving);
            }
            Action::FailSaves { count, error } => {
                for request in self.save_requests.drain(..count) {
                    _ = request.send(Err(error.clone()));
                }
            }
            Action::Edit { entry, revision } => self.change = Some(live_change::edit(&self.player, entry, revision)),
            Action::Teleport(teleport) => self.change = Some(live_change::teleport(&self.player, teleport)),
            Action::BeginTrade { marks } => {
                let session = self.writer.session().expect("a trade is refused on a storage with no sessions").clone();
                let turn = TradeTurn::new(self.universe.clone(), self.player.clone(), session, marks);
                self.answer_trade_request(Some(turn));
            }
            Action::RefuseTrade => self.answer_trade_request(None),
            Action::FindServer => self.sending().find_server(),
            Action::CommitHandOver { commit, server, destination } => {
                let session = self.writer.session().expect("only a player with a session is handed over").clone();
                self.sending().commit(session, commit, &server, destination);
            }
            Action::Refer { to, ticket } => {
                self.player.send(ServerEvent::Referral { host: to.host, port: to.port, ticket });
                let uuid = self.player.uuid();
                self.sending().await_arrival(uuid);
            }
            Action::HandOverEnded(result) => self.hand_over.take().expect("one was requested").end(result),
            Action::Pause(reason) => self.pause(reason),
            Action::Resume => self.resume().await,
            Action::Tell(message) => self.player.send_message(message),
            Action::Disconnect(reason) => {
                if matches!(reason, DisconnectReason::LeaseLost) {
                    self.universe.0.counters.leases_lost.fetch_add(1, Relaxed);
                }
                self.player.disconnect(reason);
            }
            Action::Finished(result) => {
                self.universe.0.commands.player_left(self.universe.command_host(), self.player.uuid());
                self.registration.end(result);
            }
            // Boxed, or every player's task would be as large as this rare step.
            Action::DrainInbox => Box::pin(self.drain_inbox()).await,
        }
    }

    fn watch(&mut self, id: CommitId, saving: Saving) {
        self.commits.push(PendingCommit { id, started: self.universe.now(), saving });
    }

    fn answer_trade_request(&mut self, turn: Option<TradeTurn>) {
        let request = self.trade_requests.pop_front().expect("the machine answers each request once");
        // If the trade has been given up, dropping the turn ends it.
        _ = request.send(turn);
    }

    fn sending(&mut self) -> &mut Sending {
        self.hand_over.as_mut().expect("the machine takes steps only for a hand-over that was requested")
    }

    fn pause(&mut self, reason: PauseReason) {
        self.player.set_paused(true);
        self.pause = Some((reason, self.player.remove_from_store()));
        if reason == PauseReason::LeaseInDoubt {
            let text = "The server cannot reach its storage, so play is paused.";
            self.player.send_message(Message::translation("wayhold.paused", text));
        }
    }

    async fn resume(&mut self) {
        let Some((reason, was_in_a_world)) = self.pause.take() else { return };
        self.player.set_paused(false);
        // A player whom the game itself had taken out of their world stays out.
        if was_in_a_world.await == Ok(true) {
            self.player.enter();
            // Their client may have walked on meanwhile.
            self.player.execute(|store, entity| store.show_place(entity));
        }
        if reason == PauseReason::LeaseInDoubt {
            self.player.send_message(Message::translation("wayhold.resumed", "Storage is back. Play goes on."));
        }
        // If that was a hand-over, the player has yet to leave.
        self.leave_hooks.stay();
    }

    async fn drain_inbox(&mut self) {
        let universe = &self.universe;
        let uuid = self.player.uuid();
        let Some(storage) = universe.storage() else { return };
        match universe.unless_stopping(change::drain(storage, uuid, universe.atlas())).await {
            Ok(()) | Err(StorageError::RunEnded { .. }) => {}
            Err(error) => tracing::warn!("the inbox of player {uuid} waits for their next login: {error}"),
        }
    }

    fn log_failure(&self, error: &StorageError) {
        // An outage fails every player at once, and a line for each would bury the cause.
        let earlier = self.universe.0.counters.save_failures.fetch_add(1, Relaxed);
        if !error.is_transient() {
            tracing::error!("{} is not saved: {error}", self.player.name());
        } else if earlier < 3 || earlier.is_power_of_two() {
            tracing::warn!("{} is not saved yet, and saving is retried: {error}", self.player.name());
        }
    }
}
