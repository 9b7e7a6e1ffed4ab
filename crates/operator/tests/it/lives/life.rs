//! One player's life: play, and an operator's changes, each held against the ledger.

use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use fastrand::Rng;
use jiff::Timestamp;
use tempfile::TempDir;
use uuid::Uuid;
use wayhold::change::{Change, ChangeRequest, Outcome, Status};
use wayhold::folder::ServerFolder;
use wayhold::player::{Gift, ItemKind, Part};
use wayhold_document::Document;
use wayhold_operator::{Consent, Delivery, ImportRequest, Operator, OperatorError, Report, Selection};
use wayhold_storage::backends::MemoryBackend;
use wayhold_storage::{ChangeStatus, Options, Revision, Storage, WallClock};
use wayhold_world::StoredWorlds;

use super::game::{self, Counts, IDS};
use super::ledger::{Entry, Kind, Ledger, gains, is_within, less, losses, of_id, sum};
use crate::harness::keyed;

const PLAYER: Uuid = Uuid::from_u128(1);
const STEPS: usize = 10;

pub struct Life<'a> {
    rng: Rng,
    operator: Operator,
    /// For the files that are imported.
    scratch: &'a TempDir,
    seconds: Arc<AtomicI64>,
    ledger: Ledger,
    /// The player as they are stored.
    player: Document,
    /// Each save of the game, with how many changes there had been by then.
    saves: Vec<(Revision, Document, usize)>,
}

impl<'a> Life<'a> {
    pub async fn live(seed: u64, folder: &ServerFolder, scratch: &'a TempDir) {
        let seconds = Arc::new(AtomicI64::new(1_800_000_000));
        let time = seconds.clone();
        let clock = WallClock::new(move || Timestamp::from_second(time.load(Ordering::Relaxed)).unwrap());
        let storage = Storage::new(Arc::new(MemoryBackend::new()), Options { clock, ..Options::default() });
        let operator = Operator::new(folder.clone(), storage, None);
        let operator = operator.with_atlas(Arc::new(StoredWorlds::unchecked("default")));

        let mut rng = Rng::with_seed(seed);
        let player = game::new_player(&mut rng);
        let mut life = Self { rng, operator, scratch, seconds, ledger: Ledger::default(), player, saves: Vec::new() };
        life.save().await;
        for _ in 0..STEPS {
            life.seconds.fetch_add(60, Ordering::Relaxed);
            life.step().await;
        }
    }

    async fn step(&mut self) {
        let dice = self.rng.u8(..40);
        if dice < 18 {
            game::play(&mut self.player, &mut self.rng);
            return self.save().await;
        }
        if self.ledger.changes.iter().any(|change| !change.waiting.is_empty()) {
            self.retry().await;
        }
        match dice {
            18..22 => self.give().await,
            22..25 => self.take().await,
            25..31 => self.restore_lost_items().await,
            31..33 => self.restore_whole().await,
            33..39 => self.undo().await,
            _ => self.import().await,
        }
    }

    async fn save(&mut self) {
        let revision = self.operator.storage().save(PLAYER, self.player.clone()).await.unwrap();
        self.saves.push((revision, self.player.clone(), self.ledger.changes.len()));
        self.ledger.played(game::count(&self.player));
    }

    async fn retry(&mut self) {
        self.operator.inbox(PLAYER).retry(None, &Delivery::default()).await.unwrap();
        let difference = self.settle(None).await;
        assert_eq!(difference, Counts::new(), "only what waited arrives");
    }

    async fn give(&mut self) {
        let (id, count) = (IDS[self.rng.usize(..2)], self.rng.u32(1..150));
        let gift = Change::Give(Gift { item: ItemKind::unseen(id), count });
        let delivery = self.begin(Kind::Gift);
        let report = self.operator.changes().submit(PLAYER, gift.clone(), &delivery).await.unwrap();
        self.perhaps_overwrite(&report).await;
        // The shop repeats its order.
        self.operator.changes().submit(PLAYER, gift, &delivery).await.unwrap();
        let (difference, waiting) = self.end(&delivery).await;
        assert_eq!(sum(&difference, &waiting), Counts::from([((id.to_owned(), String::new()), count.into())]));
    }

    async fn take(&mut self) {
        let (id, count) = (IDS[self.rng.usize(..IDS.len())], NonZeroU32::new(self.rng.u32(..3) * 30));
        let expected = of_id(&self.ledger.held, id).min(count.map_or(i64::MAX, |count| count.get().into()));
        let delivery = self.begin(Kind::Take);
        let report = self.operator.changes().take(PLAYER, id, count, &delivery).await.unwrap();
        let (difference, _) = self.end(&delivery).await;
        let is_refused = id == "Bag" && report.outcome.status == Status::Refused;
        assert_eq!(of_id(&difference, id), if is_refused { 0 } else { -expected });
        assert!(difference.keys().all(|item| item.0 == id), "{difference:?}");
    }

    async fn restore_lost_items(&mut self) {
        let (revision, then, changes_before_state) = self.some_save();
        let owned = sum(&self.ledger.held, &self.ledger.returning());
        let missing = gains(&less(&game::count(&then), &owned));
        let named = if self.rng.u8(..4) == 0 { Some(IDS[self.rng.usize(..IDS.len())]) } else { None };
        let items = named.iter().map(|id| id.parse().unwrap()).collect();

        let delivery = self.begin_with(Entry { kind: Kind::Restore, changes_before_state, ..Entry::default() });
        let what = Selection { part: Part::LostItems, until: None, items };
        let report = self.operator.changes().restore(PLAYER, revision.into(), what, &delivery).await.unwrap();
        if self.perhaps_overwrite(&report).await {
            self.operator.inbox(PLAYER).retry(None, &Delivery::default()).await.unwrap();
        }
        let (difference, waiting) = self.end(&delivery).await;
        let returned = sum(&difference, &waiting);
        assert!(losses(&difference).is_empty() && is_within(&returned, &missing), "{returned:?} of {missing:?}");
        for id in IDS {
            let expected = match named {
                None => (of_id(&game::count(&then), id) - of_id(&owned, id)).max(0),
                Some(named) if named == id => of_id(&missing, id),
                Some(_) => 0,
            };
            assert_eq!(of_id(&returned, id), expected, "{id}");
        }
    }

    async fn restore_whole(&mut self) {
        let (revision, then, changes_before_state) = self.some_save();
        let part = if self.rng.bool() { Part::Everything } else { Part::Inventory };
        let expected = less(&game::count(&then), &self.ledger.held);
        let returning = self.ledger.returning();
        let mut delivery = self.begin_with(Entry { kind: Kind::Restore, changes_before_state, ..Entry::default() });
        let changes = self.operator.changes();
        let unasked = changes.restore(PLAYER, revision.into(), part.clone(), &delivery).await;
        assert_eq!(unasked.is_err(), !losses(&expected).is_empty(), "it asks if it takes {expected:?}: {unasked:?}");
        if let Err(OperatorError::NeedsConsent(question)) = unasked {
            delivery.consent = question.consent();
            changes.restore(PLAYER, revision.into(), part, &delivery).await.unwrap();
        }
        self.end_whole_restore(&delivery, &expected, &returning).await;
    }

    async fn import(&mut self) {
        let (_, mut then, _) = self.some_save();
        game::walk(&mut then);
        let path = self.scratch.path().join(format!("{PLAYER}.json"));
        std::fs::write(&path, then.to_json()).unwrap();
        let history_only = self.rng.bool();
        // With the same date, the same file would be an import that is repeated, which does nothing.
        self.seconds.fetch_add(1, Ordering::Relaxed);
        let date = Some(self.operator.storage().options().clock.now());
        let request = ImportRequest { sources: vec![path], date, history_only };
        let consent = if self.rng.bool() { Consent::Given } else { Consent::NotGiven };
        let may_replace = !history_only && matches!(consent, Consent::Given);
        let expected = if may_replace { less(&game::count(&then), &self.ledger.held) } else { Counts::new() };

        let returning = self.ledger.returning();
        let delivery = Delivery { consent, ..self.begin(Kind::Import) };
        let imported = self.operator.transfers().import(&request, &delivery, || ()).await;
        assert!(matches!(imported, Ok(_) | Err(OperatorError::NeedsConsent(_))), "{imported:?}");
        self.end_whole_restore(&delivery, &expected, &returning).await;
    }

    async fn undo(&mut self) {
        let can_be_undone = |change: &Entry| {
            let has_effect = [&change.gave, &change.took, &change.waiting].iter().any(|counts| !counts.is_empty());
            has_effect && !matches!(change.kind, Kind::Import | Kind::Undo)
        };
        let indexes = (0..self.ledger.changes.len()).filter(|index| can_be_undone(&self.ledger.changes[*index]));
        let Some(index) = self.rng.choice(indexes.collect::<Vec<_>>()) else { return };
        let Entry { id, gave, took, unspent, is_undone, .. } = &self.ledger.changes[index];
        let (id, gave, took, unspent, is_repeat) =
            (id.clone(), gave.clone(), took.clone(), unspent.clone(), *is_undone);
        let not_earned = self.ledger.changes[index].unspent_but_for_undone.clone();

        // What restores and imports have put right since must not be put right twice.
        let is_restore = |change: &&Entry| matches!(change.kind, Kind::Restore | Kind::Import) && change.id != id;
        let is_exact = !self.ledger.changes.iter().any(|change| is_restore(&change));
        let (mut given_back, mut taken_back) = (Counts::new(), Counts::new());
        let arrived_by = self.ledger.changes[index].changes_by_arrival;
        let goes_back_before_it = |later: &&Entry| !later.is_withdrawn && later.changes_before_state <= index;
        for later in self.ledger.changes[index + 1..].iter().filter(is_restore).filter(goes_back_before_it) {
            let net = less(&sum(&later.gave, &later.waiting), &later.took);
            given_back = sum(&given_back, &gains(&net));
            // A restore takes nothing of a gift that still waits.
            if self.ledger.changes[arrived_by..].iter().any(|since| since.id == later.id) {
                taken_back = sum(&taken_back, &losses(&net));
            }
        }

        let report = self.operator.changes().undo(PLAYER, Some(&id), &Delivery::default()).await.unwrap();
        if is_repeat {
            return assert_eq!(self.settle(None).await, Counts::new(), "an undo happens once");
        }
        let undo_id = report.id.clone().unwrap_or_default();
        self.ledger.changes.push(Entry {
            id: undo_id.clone(),
            kind: Kind::Undo,
            undoes: Some(index),
            ..Entry::default()
        });
        let (difference, waiting) = self.end(&keyed(&undo_id)).await;
        let undone = &mut self.ledger.changes[index];
        assert_eq!(undone.waiting, Counts::new(), "what waited is cancelled");
        (undone.is_undone, undone.is_withdrawn) = (true, true);

        let (taken, given) = (losses(&difference), sum(&gains(&difference), &waiting));
        assert!(is_within(&taken, &not_earned), "it took {taken:?}, and only {not_earned:?} were not earned since");
        assert!(is_within(&given, &took), "it gave {given:?}, and the change took {took:?}");
        // The ledger goes by metadata and a restore's amends by id, so they agree where an id has only one kind.
        for id in IDS.into_iter().filter(|id| *id != "Crate") {
            assert!(of_id(&given, id) <= (of_id(&took, id) - of_id(&given_back, id)).max(0), "{id} is doubled");
            assert!(of_id(&taken, id) <= (of_id(&gave, id) - of_id(&taken_back, id)).max(0), "{id} is destroyed");
        }
        let has_full_bag = report.outcome.warnings.iter().any(|warning| warning.contains("holds other items"));
        if is_exact && !has_full_bag {
            assert!(is_within(&unspent, &taken), "it took {taken:?} of {unspent:?}");
            for id in IDS {
                let not_taken = of_id(&gave, id) - of_id(&taken, id);
                assert_eq!(of_id(&given, id), (of_id(&took, id) - not_taken).max(0), "{id}");
            }
        }
    }

    /// Now and then the player was online all along, and the game saves what it has in memory.
    async fn perhaps_overwrite(&mut self, report: &Report) -> bool {
        if report.outcome.differences.items.is_empty() || self.rng.u8(..4) > 0 {
            return false;
        }
        self.seconds.fetch_add(5, Ordering::Relaxed);
        game::walk(&mut self.player);
        self.save().await;
        true
    }

    /// Of what was `returning` before, the restore gives `expected`, and the rest must still come.
    async fn end_whole_restore(&mut self, delivery: &Delivery, expected: &Counts, returning: &Counts) {
        let returned = |ledger: &Ledger| {
            let others = ledger.changes[..ledger.changes.len() - 1].iter().filter(|change| change.kind != Kind::Gift);
            others.fold(Counts::new(), |all, change| sum(&all, &change.gave))
        };
        let returned_before = returned(&self.ledger);
        assert_eq!(self.end(delivery).await.0, *expected);
        let still_to_come = sum(&less(&returned(&self.ledger), &returned_before), &self.ledger.returning());
        for id in IDS.into_iter().filter(|id| *id != "Crate") {
            let beyond_the_restore = (of_id(returning, id) - of_id(&gains(expected), id)).max(0);
            assert_eq!(of_id(&still_to_come, id), beyond_the_restore, "{id} that waited");
        }
    }

    fn some_save(&mut self) -> (Revision, Document, usize) {
        self.saves[self.rng.usize(..self.saves.len())].clone()
    }

    fn begin(&mut self, kind: Kind) -> Delivery {
        self.begin_with(Entry { kind, ..Entry::default() })
    }

    fn begin_with(&mut self, entry: Entry) -> Delivery {
        let id = format!("change {}.", self.ledger.changes.len());
        self.ledger.changes.push(Entry { id: id.clone(), ..entry });
        keyed(&id)
    }

    /// What the newest change has done to the player's items, and what it has left waiting.
    async fn end(&mut self, delivery: &Delivery) -> (Counts, Counts) {
        let newest = self.ledger.changes.len() - 1;
        let difference = self.settle(Some(newest)).await;
        let (waiting, _) = self.waiting_of(delivery.id.as_deref().unwrap()).await;
        self.ledger.changes[newest].waiting = waiting.clone();
        (difference, waiting)
    }

    /// Reads the player, and books what has arrived of the changes that waited. Gives the rest of what is different,
    /// which it books on `cause`.
    async fn settle(&mut self, cause: Option<usize>) -> Counts {
        self.player = self.operator.storage().load(PLAYER).await.unwrap().unwrap().document;
        assert!(!game::has_a_container_twice(&self.player), "{:?}", self.player);
        let mut difference = less(&game::count(&self.player), &self.ledger.held);
        let mut arrivals = Vec::new();
        for index in 0..self.ledger.changes.len() {
            if self.ledger.changes[index].waiting.is_empty() {
                continue;
            }
            let (waiting, is_cancelled) = self.waiting_of(&self.ledger.changes[index].id).await;
            let superseded = self.superseded_of(&self.ledger.changes[index].id).await;
            let change = &mut self.ledger.changes[index];
            let gone = less(&less(&change.waiting, &waiting), &less(&superseded, &change.superseded));
            let arrived = if is_cancelled { Counts::new() } else { gone };
            change.superseded = superseded;
            assert!(losses(&arrived).is_empty(), "what waits has grown from {:?} to {waiting:?}", change.waiting);
            change.waiting = waiting;
            change.is_withdrawn |= is_cancelled;
            difference = less(&difference, &arrived);
            arrivals.push((index, arrived));
        }
        if let Some(index) = cause {
            self.ledger.applied(index, &difference);
        }
        for (index, arrived) in arrivals {
            self.ledger.applied(index, &arrived);
        }
        difference
    }

    /// The stacks that restores and imports have taken out of the earlier tries of a change.
    async fn superseded_of(&self, id: &str) -> Counts {
        let mut superseded = Counts::new();
        for (entry, status) in self.operator.storage().changes(PLAYER, None).await.unwrap() {
            if entry.id.trim_end_matches("+retry") == id
                && Outcome::from(&status).message.contains("gave back these stacks")
                && let Change::Patch { patch, .. } = ChangeRequest::decode(&entry.body).unwrap().change
            {
                for loose in &patch.give {
                    game::count_stack(&loose.stack, &mut superseded);
                }
            }
        }
        superseded
    }

    /// What the inbox has of the latest try of a change, and whether that was cancelled.
    async fn waiting_of(&self, id: &str) -> (Counts, bool) {
        let all = self.operator.storage().changes(PLAYER, None).await.unwrap();
        let mut waiting = Counts::new();
        let Some((entry, status)) = all.iter().rfind(|(entry, _)| entry.id.trim_end_matches("+retry") == id) else {
            return (waiting, false);
        };
        if matches!(status, ChangeStatus::Done { .. }) {
            return (waiting, Outcome::from(status).is_cancelled());
        }
        match ChangeRequest::decode(&entry.body).unwrap().change {
            Change::Give(gift) => _ = waiting.insert((gift.item.id, String::new()), gift.count.into()),
            Change::Patch { patch, .. } => {
                for loose in &patch.give {
                    game::count_stack(&loose.stack, &mut waiting);
                }
            }
            other => panic!("{other} waits"),
        }
        (waiting, false)
    }
}
