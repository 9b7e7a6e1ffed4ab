//! Finding what would stop players from playing, and mending what is safe to mend.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::TryStreamExt;
use serde::Serialize;
use uuid::Uuid;
use wayhold_storage::folder::PlayersFolder;
use wayhold_storage::{Head, Loaded, Notice, StorageError};
use wayhold_world::Atlas;

use crate::{Delivery, Operator, Report, Result, backups, blocking};
use wayhold::change::{Change, Status, ailments};

/// One thing that is wrong.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Problem {
    /// The player. `None` for a file that names nobody.
    pub uuid: Option<Uuid>,
    /// Their name, if it can be read.
    pub name: Option<String>,
    /// What is wrong.
    pub problem: String,
    /// What a repair does about it, or else what the operator can do.
    pub fix: String,
    /// Whether a repair mends it.
    pub repairable: bool,
    /// Whether this run did.
    pub repaired: bool,
}

/// What a check found.
#[derive(Debug, Clone, Default, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Checkup {
    /// How many players were looked at.
    pub checked: usize,
    /// By player, and then the other files.
    pub problems: Vec<Problem>,
    /// What a repair changed, for each player that it touched.
    pub repairs: Vec<Report>,
}

impl Operator {
    /// Looks at every player, world and warp, and changes nothing. `progress` is called for each, from any thread.
    pub async fn check(&self, progress: impl Fn() + Send + Sync + 'static) -> Result<Checkup> {
        let (atlas, checked) = (self.atlas()?, Arc::new(AtomicUsize::new(0)));
        let counter = checked.clone();
        let found = self.sweep(move |head, loaded| {
            counter.fetch_add(1, Ordering::Relaxed);
            progress();
            Some(examine(&head, &loaded, &*atlas)).filter(|problems| !problems.is_empty())
        });
        let (mut problems, strays) = tokio::try_join!(async { Ok(found.try_concat().await?) }, self.strays())?;
        problems.extend(strays.iter().map(|path| stray(path)));
        if self.source.only.is_none() {
            problems.extend(self.folder().worlds().err().map(unusable_file));
            problems.extend(self.warp_store().list().await.err().map(unusable_file));
        }
        Ok(Checkup { checked: checked.load(Ordering::Relaxed), problems, repairs: Vec::new() })
    }

    /// Mends what `checkup` found that is safe to mend. What it replaces stays in history.
    pub async fn repair(&self, checkup: &Checkup, delivery: &Delivery, progress: impl Fn()) -> Result<Checkup> {
        let players: BTreeSet<_> =
            checkup.problems.iter().filter(|it| it.repairable).filter_map(|it| it.uuid).collect();
        if !players.is_empty() {
            self.guard(delivery)?;
        }
        let (how, atlas) = (&Delivery { assume_offline: true, ..delivery.clone() }, &*self.atlas()?);
        let mend = |player| self.deliver(player, Change::Repair, how, atlas);
        let repairs = self.for_each(players.into_iter().collect(), how, progress, mend).await?;
        let mut left = BTreeSet::new();
        let done: BTreeSet<_> =
            repairs.iter().filter(|it| it.outcome.status == Status::Changed && !it.dry_run).map(|it| it.uuid).collect();
        for &player in &done {
            let (head, loaded) = (self.storage.head(player).await?, self.storage.load(player).await.transpose());
            let problems = head.zip(loaded).map(|(head, loaded)| examine(&head, &loaded, atlas));
            left.extend(problems.into_iter().flatten().map(|it| (player, it.problem)));
        }
        let mut problems = checkup.problems.clone();
        for problem in problems.iter_mut().filter(|it| it.repairable) {
            let is_gone = |player| done.contains(&player) && !left.contains(&(player, problem.problem.clone()));
            problem.repaired = problem.uuid.is_some_and(is_gone);
        }
        Ok(Checkup { checked: checkup.checked, problems, repairs })
    }

    /// The files among the players' that the game ignores, such as a file-sync program's copies.
    pub async fn strays(&self) -> Result<Vec<PathBuf>> {
        let Some(path) = self.players_path().filter(|_| self.source.only.is_none()) else { return Ok(Vec::new()) };
        let folder = PlayersFolder::new(path);
        Ok(blocking(move || folder.list()).await?.strays)
    }
}

fn examine(head: &Head, loaded: &Result<Loaded, StorageError>, atlas: &dyn Atlas) -> Vec<Problem> {
    let found = |problem: String, remedy: Result<&str, String>| Problem {
        uuid: Some(head.uuid),
        name: head.summary.name.clone(),
        problem,
        repairable: remedy.is_ok(),
        repaired: false,
        fix: remedy.map_or_else(|advice| advice, |remedy| format!("`check --repair` {remedy}")),
    };
    let Loaded { document, notices, .. } = match loaded {
        Ok(loaded) => loaded,
        Err(StorageError::Damaged { problem, .. }) => {
            let advice = "no good copy is left: `import` a backup, then `restore` the player";
            return vec![found(format!("damaged: {problem}"), Err(advice.to_owned()))];
        }
        Err(error) => return vec![found(error.to_string(), Err("make the file readable".to_owned()))],
    };
    let of_files = notices.iter().map(|notice| {
        let remedy = match notice {
            Notice::BackupUsed { .. } | Notice::HistoryUsed { .. } => "writes the last good save back",
            _ => "writes the file as the game would",
        };
        found(notice.to_string(), Ok(remedy))
    });
    let of_player = ailments(document, Some(head.uuid), atlas).into_iter().map(|ailment| {
        let advice = || "`set` or `unset` that value, or `restore` it with --only".to_owned();
        found(ailment.to_string(), ailment.remedy(document).ok_or_else(advice))
    });
    of_files.chain(of_player).collect()
}

fn stray(path: &Path) -> Problem {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    Problem {
        uuid: backups::uuid_at_start(&name),
        name: None,
        problem: format!("stray file, which the game ignores: {name}"),
        fix: "`import --history-only` it to keep it, then move it away".to_owned(),
        repairable: false,
        repaired: false,
    }
}

fn unusable_file(error: impl ToString) -> Problem {
    let fix = "correct the file, or put its .bak in its place".to_owned();
    Problem { uuid: None, name: None, problem: error.to_string(), fix, repairable: false, repaired: false }
}
