//! From what an operator asks for to a change that is fixed: its stacks are listed, and it is not worked out again.

use uuid::Uuid;
use wayhold::change::{Change, ChangeRequest, Outcome};
use wayhold::player::{Inventory, LooseStack, Loss, Part, is_named};
use wayhold_document::Document;
use wayhold_storage::{InboxView, Loaded, StorageError};
use wayhold_world::{Atlas, IfBlocked, Teleport};

use super::log::{ChangeLog, Logged, undo_id};
use super::reason::RestoreReason;
use super::restore::Restore;
use super::undo;
use crate::context::Context;
use crate::error::Result;
use crate::worlds::Whereabouts;

/// What an operator asks for.
pub(super) enum Intent {
    /// It needs no working out.
    Change(Change),
    /// `None` is all of them.
    Take {
        item: String,
        count: Option<u32>,
    },
    Restore(Box<Restore>),
    Undo(Box<Logged>),
}

/// What to put into the inbox.
pub(super) struct Plan {
    pub change: Change,
    /// For the history.
    pub reason: String,
    pub warnings: Vec<String>,
}

/// What came of working an [`Intent`] out.
pub(super) enum Planned {
    Send(Plan),
    /// There is nothing to send.
    Answer(Outcome),
}

/// The player as they were last saved, and what waits for them.
pub(super) struct Present {
    pub uuid: Uuid,
    /// `None` if they are removed, damaged or were never saved.
    pub loaded: Option<Loaded>,
    pub damage: Option<StorageError>,
    pub inbox: InboxView,
}

/// All that a plan is made from.
pub(super) struct Situation<'a> {
    pub context: &'a Context,
    pub log: &'a ChangeLog<'a>,
    pub present: &'a Present,
    pub is_online: bool,
    pub atlas: &'a dyn Atlas,
    pub whereabouts: &'a Whereabouts,
}

impl Present {
    pub async fn read(context: &Context, uuid: Uuid) -> Result<Self> {
        let (loaded, inbox) = context.storage.load_with_inbox(uuid).await?;
        match loaded {
            Ok(loaded) => Ok(Self { uuid, loaded, damage: None, inbox }),
            Err(damage @ StorageError::Damaged { .. }) => Ok(Self { uuid, loaded: None, damage: Some(damage), inbox }),
            Err(error) => Err(error.into()),
        }
    }

    pub fn document(&self) -> Option<&Document> {
        self.loaded.as_ref().map(|loaded| &loaded.document)
    }

    pub fn inventory(&self) -> Inventory {
        self.document().map(Inventory::of).unwrap_or_default()
    }

    /// The stacks that wait to be given back, of the changes whose reason `counts`.
    pub fn returning(&self, counts: impl Fn(&str) -> bool) -> Vec<LooseStack> {
        let mut stacks = Vec::new();
        for (entry, _) in self.inbox.pending.iter().filter(|(entry, _)| counts(&entry.reason)) {
            match ChangeRequest::decode(&entry.body).map(|request| request.change) {
                Ok(Change::Patch { patch, .. }) => stacks.extend(patch.give),
                // Version 0.1 left the loss to be worked out on delivery.
                Ok(Change::Restore { part: Part::LostItems, state, .. }) => {
                    let then = state.as_document().map(Inventory::of).unwrap_or_default();
                    stacks.extend(Loss::between(&then, &self.inventory().with(&stacks)).stacks());
                }
                _ => {}
            }
        }
        stacks
    }
}

impl Intent {
    /// Whether its plan is made from the player's last save and their inbox.
    pub fn depends_on_the_present(&self) -> bool {
        !matches!(self, Self::Change(_))
    }

    /// The id that it has whatever the caller's is.
    pub fn own_id(&self) -> Option<String> {
        match self {
            Self::Undo(change) => Some(undo_id(&change.entry.id)),
            _ => None,
        }
    }

    /// Whether `earlier`, which has the same id, asked for the same. What is looked up anew at each try does not count,
    /// such as the revision that "2h ago" names, or where another player stands.
    pub fn repeats(&self, earlier: &Logged) -> bool {
        let reason = &earlier.entry.reason;
        match (self, earlier.change()) {
            (Self::Change(set @ Change::Set { .. }), Some(earlier)) => *set == earlier,
            (Self::Change(Change::Teleport(teleport)), Some(Change::Teleport(earlier))) => {
                // Version 0.1 stored no teleport that heeded the ground.
                let unheeding = |teleport: &Teleport| teleport.clone().if_blocked(IfBlocked::Land);
                teleport.position().is_none()
                    || earlier.position().is_none()
                    || unheeding(teleport) == unheeding(&earlier)
            }
            (Self::Change(Change::Restore { part, .. }), _) => {
                RestoreReason::parse(reason).is_some_and(|earlier| earlier.part == part.to_string())
            }
            (Self::Change(change), _) => reason.eq_ignore_ascii_case(&change.to_string()),
            (Self::Take { item, count }, _) => reason.eq_ignore_ascii_case(&reason_of_take(item, *count)),
            (Self::Restore(restore), _) => {
                RestoreReason::parse(reason).is_some_and(|earlier| restore.repeats(&earlier))
            }
            (Self::Undo(_), _) => true,
        }
    }

    pub async fn plan(&self, situation: &Situation<'_>) -> Result<Planned> {
        match self {
            Self::Change(change) => Ok(Planned::Send(Plan::new(change.clone(), change.to_string()))),
            Self::Take { item, count } => Ok(Planned::Send(plan_take(item, *count, situation.present))),
            Self::Restore(restore) => restore.plan(situation).await.map(Planned::Send),
            Self::Undo(change) => undo::plan(change, situation).await,
        }
    }
}

impl Plan {
    pub fn new(change: Change, reason: String) -> Self {
        Self { change, reason, warnings: Vec::new() }
    }
}

/// It takes no more than they have now, so that what they earn before it arrives stays theirs.
fn plan_take(item: &str, count: Option<u32>, present: &Present) -> Plan {
    let inventory = present.inventory();
    let stacks = inventory.all_stacks().into_iter().filter(|stack| is_named(&stack.id, item));
    let owned: i64 = stacks.map(|stack| stack.quantity).sum();
    let wanted = count.map_or(owned, i64::from);
    let mut plan =
        Plan::new(Change::Take { item: item.to_owned(), count: wanted.min(owned) }, reason_of_take(item, count));
    if owned == 0 {
        plan.warnings.push(format!("they have no {item}"));
    } else if owned < wanted {
        plan.warnings.push(format!("they have only {owned} {item}"));
    }
    plan
}

fn reason_of_take(item: &str, count: Option<u32>) -> String {
    match count {
        Some(count) => format!("take {count} {item}"),
        None => format!("take all {item}"),
    }
}
