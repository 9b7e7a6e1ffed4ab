//! The state machine of an online player, against a model of a host and of storage. There is no runtime: a seed decides
//! what happens next, and every promise is checked at every commit.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use fastrand::Rng;
use wayhold::change::{Change, ChangeRequest, Outcome, Status};
use wayhold::online::*;
use wayhold::servers::{HandOverError, ServerAddress};
use wayhold::storage::{Answer, InboxEntry, Revision};
use wayhold::{Document, StorageError, StoredWorlds, Teleport, TeleportError, Uuid, Value};

const SEEDS: u64 = 2000;

/// The number of things that have happened to a player. It only grows, so it tells the older of two states.
fn age(player: &Document) -> i64 {
    player.at("Components.Mod.Age").and_then(Value::as_i64).unwrap_or(0)
}

/// Each change leaves its id in the player.
fn contains(player: &Document, id: &str) -> bool {
    player.at(&format!("Components.Mod.{id}")).is_some()
}

fn edit(id: &str) -> Change {
    Change::Set { path: format!("Mod.{id}"), value: 1.into() }
}

fn outage() -> StorageError {
    StorageError::unavailable("an outage")
}

fn newborn() -> Document {
    Document::parse(r#"{"Components": {"Mod": {"Age": 0}}}"#).unwrap()
}

fn start(host: Host, inbox: Vec<InboxEntry>) -> OnlinePlayer {
    let worlds = Arc::new(StoredWorlds::unchecked("default"));
    OnlinePlayer::join(Uuid::nil(), host, worlds, Some(newborn()), Revision(1), inbox)
}

/// What the model of the host has been asked to apply.
enum Task {
    Edit(String),
    Teleport(Teleport),
}

#[derive(Default)]
struct World {
    player: Document,
    is_admitted: bool,
    is_paused: bool,
    must_leave: bool,
    has_left: bool,
    is_in_arena: bool,
    /// The state on entering the arena, which one snapshot gets.
    before_arena: Option<Document>,
    is_snapshot_asked: bool,
    task: Option<Task>,
    /// What has happened, and what the machine has not heard yet.
    reports: VecDeque<Input>,
}

impl World {
    fn is_playing(&self) -> bool {
        self.is_admitted && !self.is_paused && !self.has_left
    }

    fn grow_older(&mut self) {
        let age = age(&self.player) + 1;
        self.player.set_at("Components.Mod.Age", age).unwrap();
    }

    fn receive(&mut self, id: &str) {
        assert!(!contains(&self.player, id), "{id} is applied twice");
        self.player.set_at(&format!("Components.Mod.{id}"), 1).unwrap();
        self.grow_older();
    }

    fn state_to_save(&mut self) -> Option<Document> {
        let before_arena = self.before_arena.take();
        if self.is_in_arena { before_arena } else { Some(self.player.clone()) }
    }

    fn enter_or_leave_the_arena(&mut self) {
        self.is_in_arena = !self.is_in_arena;
        if self.is_in_arena {
            self.before_arena = Some(self.player.clone());
            self.player.set_at("Components.Mod.Kit", 1).unwrap();
        } else {
            self.player.remove_at("Components.Mod.Kit");
        }
    }
}

#[derive(Default)]
struct Database {
    player: Document,
    revision: u64,
    done: BTreeSet<String>,
    is_released: bool,
    unconfirmed: VecDeque<(CommitId, Revision)>,
}

struct Model {
    rng: Rng,
    machine: OnlinePlayer,
    world: World,
    database: Database,
    lease: Lease,
    submitted: Vec<InboxEntry>,
    /// Teleports that landed in the arena. They are done, though no state has them until the player comes back.
    unsaved_teleports: BTreeSet<String>,
    /// The revisions that a change was based on, and was then applied.
    /// For each requested save, the age that it must store at least.
    save_requests: VecDeque<i64>,
    trade_requests: usize,
    trade: Option<Vec<Mark>>,
    is_handing_over: bool,
    /// The answer that the hand-over is owed.
    hand_over_step: Option<Input>,
    times_finished: usize,
    /// The kinds of action that were seen.
    seen: BTreeSet<String>,
}

impl Model {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let ids = (0..rng.usize(..3)).map(|number| format!("Early{number}"));
        let submitted: Vec<_> = ids.map(|id| ChangeRequest::from(edit(&id)).inbox_entry(&id, "operator")).collect();
        Self {
            rng,
            machine: start(Host::Live, submitted.clone()),
            world: World::default(),
            database: Database { player: newborn(), revision: 1, ..Database::default() },
            lease: Lease::Held,
            submitted,
            unsaved_teleports: BTreeSet::new(),
            save_requests: VecDeque::new(),
            trade_requests: 0,
            trade: None,
            is_handing_over: false,
            hand_over_step: None,
            times_finished: 0,
            seen: BTreeSet::new(),
        }
    }

    /// Stores a commit, and checks what a crash just after it would leave.
    fn store(&mut self, commit: Commit) -> Revision {
        let database = &mut self.database;
        assert!(!database.is_released, "a commit follows the release");
        assert!(self.trade.is_none(), "a commit comes in the middle of a trade");
        database.is_released = commit.releases;
        if let Content::Document(player) = &commit.content {
            assert!(!contains(player, "Kit"), "the match's kit is stored");
            assert!(age(player) >= age(&database.player), "an older state replaces a newer");
            if *player != database.player || !commit.marks.is_empty() {
                database.revision += 1;
            }
            database.player = player.clone();
        }
        for mark in commit.marks.iter().filter(|mark| mark.is_done) {
            let id = &mark.entry.id;
            assert!(database.done.insert(id.clone()), "{id} is marked twice");
            let outcome = Outcome::decode(&mark.outcome).unwrap();
            if outcome.status != Status::Changed || self.unsaved_teleports.contains(id) {
                continue;
            }
            let is_hand_over = outcome.message.starts_with("sent to");
            assert!(is_hand_over || contains(&database.player, id), "{id} is done, and not stored");
        }
        for InboxEntry { id, .. } in &self.submitted {
            assert!(!contains(&database.player, id) || database.done.contains(id), "{id} is stored, and not done");
        }
        Revision(database.revision)
    }

    fn perform_actions(&mut self) {
        while let Some(action) = self.machine.poll_action() {
            self.seen.insert(format!("{action:?}").chars().take_while(char::is_ascii_alphabetic).collect());
            if matches!(action, Action::Edit { .. } | Action::Teleport(_) | Action::BeginTrade { .. }) {
                assert!(self.lease == Lease::Held && !self.world.is_paused, "{action:?} starts while play is stopped");
            }
            self.perform(action);
        }
        if self.lease == Lease::InDoubt && self.times_finished == 0 && !self.world.must_leave {
            assert!(!self.world.is_playing(), "play goes on while the lease is in doubt");
        }
    }

    fn perform(&mut self, action: Action) {
        match action {
            Action::Admit => {
                self.world.player = self.machine.document().unwrap().clone();
                self.world.is_admitted = true;
            }
            Action::JoinAgain => unreachable!("no early change removes them"),
            Action::TakeSnapshot { leaving_for } => {
                assert!(!self.world.is_snapshot_asked, "two snapshots are asked for at once");
                assert!(leaving_for.is_none() || self.world.is_paused, "they play on after the hand-over's snapshot");
                self.world.is_snapshot_asked = true;
            }
            Action::Commit { id, commit, save_requests } => {
                let revision = self.store(commit);
                self.database.unconfirmed.push_back((id, revision));
                for wanted in self.save_requests.drain(..save_requests) {
                    assert!(age(&self.database.player) >= wanted, "a save confirms a state from before it was asked");
                }
            }
            Action::FailSaves { count, .. } => drop(self.save_requests.drain(..count)),
            Action::Edit { entry, .. } => self.world.task = Some(Task::Edit(entry.id)),
            Action::Teleport(teleport) => self.world.task = Some(Task::Teleport(teleport)),
            Action::BeginTrade { marks } => {
                self.trade_requests -= 1;
                assert!(self.trade.replace(marks).is_none(), "two trades are under way at once");
            }
            Action::RefuseTrade => self.trade_requests -= 1,
            Action::FindServer => {
                let address = ServerAddress { name: "b".into(), host: "b".into(), port: 1 };
                let found = if self.rng.u8(..5) > 0 { Ok(address) } else { Err(HandOverError::NoAddress) };
                self.hand_over_step = Some(Input::ServerFound(found));
            }
            Action::CommitHandOver { commit, .. } => self.commit_hand_over(commit),
            Action::Refer { .. } => {
                let arrival = match self.rng.u8(..5) {
                    0 => Ok(Arrival::Arrived),
                    1 => Ok(Arrival::TakenElsewhere),
                    2 => Err(outage()),
                    _ => Ok(Arrival::TakenBack { revision: Revision::NONE, inbox: Vec::new() }),
                };
                self.hand_over_step = Some(Input::HandOverDecided(arrival));
            }
            Action::HandOverEnded(_) => {
                assert!(std::mem::take(&mut self.is_handing_over), "a hand-over ends that was not under way");
                self.hand_over_step = None;
            }
            Action::Pause(_) => self.world.is_paused = true,
            Action::Resume => {
                assert!(self.lease == Lease::Held && !self.database.is_released, "play goes on without the player");
                self.world.is_paused = false;
            }
            Action::Disconnect(_) => self.world.must_leave = true,
            Action::Finished(_) => self.times_finished += 1,
            Action::DrainInbox => assert!(self.database.is_released),
            Action::Tell(_) => unreachable!("no change here is a message"),
        }
    }

    fn commit_hand_over(&mut self, mut commit: Commit) {
        let session_goes_on = self.rng.u8(..6) == 0;
        self.hand_over_step = Some(if session_goes_on || self.rng.u8(..10) == 0 {
            self.database.is_released = !session_goes_on;
            Input::HandOverFailed { error: outage(), session_goes_on }
        } else {
            commit.releases = true;
            Input::HandOverCommitted { ticket: vec![1], revision: self.store(commit) }
        });
    }

    /// Something that the machine did not ask for.
    fn disturb(&mut self) {
        let world = &mut self.world;
        match self.rng.u8(..40) {
            0..10 if world.is_playing() => world.grow_older(),
            10..12 if world.is_playing() => world.enter_or_leave_the_arena(),
            12..18 => self.machine.handle(Input::AutosaveDue),
            18..22 => {
                // What happens in the arena is not saved.
                self.save_requests.push_back(if world.is_in_arena { 0 } else { age(&world.player) });
                self.machine.request_save();
            }
            22..30 if !self.database.is_released => self.submit_change(),
            30..34 => {
                self.trade_requests += 1;
                self.machine.request_trade();
            }
            34 if world.is_playing() => self.request_hand_over(Teleport::to_spawn().on_server("b")),
            35..38 if self.lease != Lease::Lost && !self.database.is_released => {
                self.lease = match self.lease {
                    _ if self.rng.u8(..20) == 0 => Lease::Lost,
                    Lease::Held if self.rng.bool() => Lease::InDoubt,
                    _ => Lease::Held,
                };
                self.machine.handle(Input::Lease(self.lease));
            }
            38 => world.must_leave |= self.rng.u8(..4) == 0,
            _ => {}
        }
    }

    fn submit_change(&mut self) {
        let id = format!("Change{}", self.submitted.len());
        // The name of a teleport's world is its id.
        let teleport = Teleport::to_spawn().in_world(id.as_str());
        let change = match self.rng.u8(..40) {
            0 => Change::Remove,
            1..4 => Change::Teleport(teleport.on_server("b")),
            4..16 => Change::Teleport(teleport),
            _ => edit(&id),
        };
        let entry = ChangeRequest::from(change).inbox_entry(&id, "operator");
        self.submitted.push(entry.clone());
        self.machine.handle(Input::ChangeArrived(entry));
    }

    fn request_hand_over(&mut self, teleport: Teleport) {
        if self.machine.request_hand_over(teleport).is_ok() {
            assert!(!std::mem::replace(&mut self.is_handing_over, true), "two hand-overs are under way at once");
        }
    }

    /// The number of ways in which [`answer`](Self::answer) goes on. The last applies a change.
    const ANSWERS: u8 = 7;

    /// Goes on with one of the things that the machine may be waiting for.
    fn answer(&mut self, which: u8) {
        let world = &mut self.world;
        match which {
            0 if world.is_snapshot_asked && !world.has_left => {
                world.is_snapshot_asked = false;
                let state = world.state_to_save();
                world.reports.push_back(Input::Snapshot(Ok(state)));
            }
            1 if !world.reports.is_empty() => self.machine.handle(world.reports.pop_front().unwrap()),
            2 if !self.database.unconfirmed.is_empty() => {
                // The end of a commit stands for those before it.
                let count = self.rng.usize(1..=self.database.unconfirmed.len());
                let (id, revision) = self.database.unconfirmed.drain(..count).next_back().unwrap();
                self.machine.handle(Input::Committed(id, Ok(revision)));
            }
            3 => self.end_trade(),
            4 => self.continue_hand_over(),
            5 if world.must_leave && world.is_admitted && !world.has_left => {
                world.has_left = true;
                let state = world.state_to_save();
                world.reports.push_back(Input::Left(Ok(state)));
            }
            6 => self.apply_change(),
            _ => {}
        }
    }

    fn end_trade(&mut self) {
        let Some(marks) = self.trade.take() else { return };
        if !self.world.is_playing() || self.world.is_in_arena || self.rng.bool() {
            assert_eq!(self.machine.end_trade(None), None);
            return;
        }
        self.world.grow_older();
        let revision = self.store(Commit::of_trade(self.world.player.clone(), marks));
        let id = self.machine.end_trade(Some(self.world.player.clone())).unwrap();
        self.database.unconfirmed.push_back((id, revision));
    }

    fn continue_hand_over(&mut self) {
        let Some(mut input) = self.hand_over_step.take() else { return };
        if let Input::HandOverDecided(Ok(Arrival::TakenBack { revision, inbox })) = &mut input {
            // An operator may have changed them since the ticket expired.
            self.database.revision += u64::from(self.rng.u8(..4) == 0);
            self.database.is_released = false;
            self.lease = Lease::Held;
            *revision = Revision(self.database.revision);
            inbox.extend(self.submitted.iter().filter(|entry| !self.database.done.contains(&entry.id)).cloned());
        }
        self.machine.handle(input);
    }

    fn apply_change(&mut self) {
        let world = &mut self.world;
        let result = match world.task.take() {
            Some(Task::Teleport(_)) if world.is_paused && !world.has_left => {
                Input::Teleported(Err(TeleportError::EntityGone))
            }
            task if !world.is_playing() => return world.task = task,
            None => return,
            Some(Task::Edit(_)) if world.is_in_arena => Input::EditDeferred(Deferral::UnsavedWorld),
            Some(Task::Edit(id)) => {
                world.receive(&id);
                let outcome = Outcome::new(Status::Changed, "edited").encode();
                Input::Edited(Answer::Changed { document: world.player.clone(), outcome })
            }
            Some(Task::Teleport(teleport)) if teleport.server().is_some() => {
                if self.machine.request_hand_over(teleport).is_ok() {
                    return self.is_handing_over = true;
                }
                Input::Teleported(Err(TeleportError::TimedOut))
            }
            Some(Task::Teleport(teleport)) => {
                let id = teleport.world().unwrap();
                world.receive(id);
                if world.is_in_arena {
                    self.unsaved_teleports.insert(id.to_owned());
                }
                Input::Teleported(Ok(Default::default()))
            }
        };
        // A driver must report it before any later snapshot, and may report it before an earlier one too.
        let position = self.rng.usize(..=world.reports.len());
        world.reports.insert(position, result);
    }

    /// Gives every answer of the first `kinds` kinds, until no more can be owed.
    fn settle(&mut self, kinds: u8) {
        for _ in 0..20 + 8 * (self.submitted.len() + self.trade_requests) {
            for which in 0..kinds {
                self.answer(which);
                self.perform_actions();
            }
        }
    }

    fn run(&mut self) {
        self.perform_actions();
        for _ in 0..self.rng.usize(..400) {
            if self.world.is_admitted && self.rng.u8(..4) == 0 {
                self.disturb();
            } else {
                let which = self.rng.u8(..Self::ANSWERS);
                self.answer(which);
            }
            self.perform_actions();
        }

        self.settle(Self::ANSWERS - 1);
        assert!(self.save_requests.is_empty(), "a save waits for a change that the host is slow to apply");
        assert_eq!(self.trade_requests, 0, "a trade waits for a change that the host is slow to apply");

        self.machine.handle(Input::AutosaveDue);
        self.settle(Self::ANSWERS);
        if self.world.is_playing() && !self.world.is_in_arena {
            assert_eq!(self.database.player, self.world.player, "the last autosave is not their state");
            assert_eq!(self.database.done.len(), self.submitted.len(), "a change is left undone");
        }

        self.world.must_leave = true;
        self.settle(Self::ANSWERS);
        assert!(self.machine.has_ended(), "it never ends: {:?}", self.machine);
        assert!(self.database.is_released && !self.is_handing_over);
        assert_eq!(self.times_finished, 1);
    }
}

#[test]
fn whatever_happens_each_change_is_stored_once_with_its_mark_and_everything_is_answered() {
    let mut seen = BTreeSet::new();
    for seed in 0..SEEDS {
        let mut model = Model::new(seed);
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| model.run()));
        assert!(result.is_ok(), "seed {seed} fails");
        seen.append(&mut model.seen);
    }
    // All but `JoinAgain`, which has a test of its own.
    assert_eq!(seen.len(), 17, "the seeds do not reach every action: {seen:?}");
}

/// The actions so far, with every commit confirmed at once.
fn drive(machine: &mut OnlinePlayer) -> Vec<Action> {
    let mut actions = Vec::new();
    while let Some(action) = machine.poll_action() {
        if let Action::Commit { id, .. } = action {
            machine.handle(Input::Committed(id, Ok(Revision(machine.revision().0 + 1))));
        }
        actions.push(action);
    }
    actions
}

#[test]
fn a_removal_in_the_inbox_ends_the_join_before_the_changes_behind_it() {
    let inbox = [Change::Remove, edit("Late")]
        .map(|change| ChangeRequest::from(change.clone()).inbox_entry(&change.to_string(), ""));
    let mut machine = start(Host::Live, inbox.into());
    let actions = drive(&mut machine);
    let [Action::Commit { commit, .. }, Action::JoinAgain] = &actions[..] else { panic!("{actions:?}") };
    assert!(commit.content == Content::Removal && commit.releases && machine.has_ended());
}

fn on_a_pushing_host() -> OnlinePlayer {
    OnlinePlayer::resume(Uuid::nil(), Host::Pushing, Arc::new(StoredWorlds::unchecked("a")), Revision(4))
}

/// Answers each request for a snapshot as the driver of a pushing host does, and gives the other actions.
fn drive_pushing(machine: &mut OnlinePlayer) -> Vec<Action> {
    let mut actions = drive(machine);
    while let Some(Action::TakeSnapshot { .. }) = actions.last() {
        actions.pop();
        machine.handle(Input::Snapshot(Ok(None)));
        actions.extend(drive(machine));
    }
    actions
}

fn entry(id: &str, change: Change) -> InboxEntry {
    ChangeRequest::from(change).inbox_entry(id, "operator")
}

fn save_naming(entry: &InboxEntry) -> PushedSave {
    let mark = Mark { entry: entry.clone(), outcome: "done".into(), is_done: true };
    PushedSave { document: newborn(), sequence: Some(7), based_on: None, marks: vec![mark] }
}

#[test]
fn once_a_pushed_save_has_brought_its_mark_no_later_news_of_a_change_reopens_it() {
    let gift = entry("Gift", edit("Gift"));
    // The driver has restarted, and read the inbox just before the save came.
    let mut machine = on_a_pushing_host();
    machine.push_save(save_naming(&gift)).unwrap();
    machine.handle(Input::ChangeArrived(gift.clone()));
    let actions = drive_pushing(&mut machine);
    let [Action::Commit { commit, .. }] = &actions[..] else { panic!("{actions:?}") };
    assert_eq!((commit.sequence, commit.marks.len()), (Some(7), 1));

    // The host's answer was lost, and a second try finds no room, since the first has taken it.
    let mut machine = on_a_pushing_host();
    machine.handle(Input::ChangeArrived(gift.clone()));
    assert!(matches!(drive_pushing(&mut machine)[..], [Action::Edit { .. }]));
    machine.push_save(save_naming(&gift)).unwrap();
    machine.handle(Input::Edited(Answer::Waiting { note: "no room".into() }));
    assert!(matches!(drive_pushing(&mut machine)[..], [Action::Commit { .. }]));
    assert!(!machine.has_waiting_changes());
}

#[test]
fn a_removal_that_waits_for_the_last_save_holds_up_later_edits_and_a_raw_edit_does_not() {
    for (first, holds_up) in [(Change::Remove, true), (edit("Raw"), false)] {
        let mut machine = on_a_pushing_host();
        machine.handle(Input::ChangeArrived(entry("First", first)));
        drive_pushing(&mut machine);
        machine.handle(Input::EditDeferred(Deferral::NeedsOffline));
        machine.handle(Input::AutosaveDue);
        machine.handle(Input::ChangeArrived(entry("Gift", edit("Gift"))));
        let actions = drive_pushing(&mut machine);
        let edited: Vec<_> = actions.iter().filter(|action| matches!(action, Action::Edit { .. })).collect();
        assert_eq!(edited.len(), usize::from(!holds_up), "{actions:?}");
    }
}

#[test]
fn a_player_who_leaves_after_a_referral_is_released_with_their_ticket_and_the_mark_in_one_commit() {
    let mut machine = on_a_pushing_host();
    let teleport = Teleport::to_spawn().on_server("b");
    let entry = Some(entry("Go", Change::Teleport(teleport.clone())));
    machine.leave_for(newborn(), Departure { server: "b".into(), teleport, ticket: vec![1], entry }).unwrap();

    let actions = drive_pushing(&mut machine);
    let [Action::Commit { commit, .. }, Action::Finished(Ok(()))] = &actions[..] else { panic!("{actions:?}") };
    assert!(commit.releases && commit.marks[0].is_done && commit.ticket.as_ref().unwrap().secret == [1][..]);
    assert!(matches!(machine.push_save(PushedSave::default()), Err(StorageError::SessionEnded { .. })));
}

#[test]
fn a_last_state_that_cannot_be_encoded_is_reported_and_the_player_is_released() {
    let mut machine = start(Host::Live, Vec::new());
    machine.handle(Input::Left(Err(StorageError::Invalid("no encoding".into()))));
    let actions = drive(&mut machine);
    let [Action::Admit, Action::Commit { commit, .. }, Action::Finished(Err(_))] = &actions[..] else {
        panic!("{actions:?}")
    };
    assert!(commit.releases && commit.content == Content::Unchanged);
}
