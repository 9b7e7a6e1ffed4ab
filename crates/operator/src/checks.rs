//! Finding what would stop players from playing, and repairing what is safe to repair.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::{TryFutureExt, TryStreamExt};
use parking_lot::Mutex;
use serde::Serialize;
use uuid::Uuid;
use wayhold::blocking;
use wayhold::change::{self, Change, Outcome, PlayerProblem, Status};
use wayhold::folder::FileError;
use wayhold::player::{DeadEnd, dead_ends, newer_version};
use wayhold_document::join_path;
use wayhold_storage::folder::PlayersFolder;
use wayhold_storage::{Head, Loaded, Notice, StorageError, Verified};
use wayhold_world::Atlas;

use crate::changes::Sender;
use crate::context::Context;
use crate::delivery::Delivery;
use crate::error::Result;
use crate::files::uuid_at_start;
use crate::folder_checks;
use crate::foreign_servers::{ForeignServers, own_worlds};
use crate::report::Report;
use crate::when::When;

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
#[cfg_attr(feature = "openapi", schema(as = Checkup))]
pub struct CheckReport {
    /// How many players were looked at.
    pub checked: usize,
    /// How many revisions were verified, if that was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revisions: Option<usize>,
    /// By player, and then the other files.
    pub problems: Vec<Problem>,
    /// What a repair changed, for each player that it touched.
    pub repairs: Vec<Report>,
}

/// Checks of the whole server. [`Operator::checks`](crate::Operator::checks) gives it.
#[derive(Clone, Copy)]
pub struct Checks<'a> {
    context: &'a Context,
    with_history: bool,
}

impl<'a> Checks<'a> {
    pub(crate) fn new(context: &'a Context) -> Self {
        Self { context, with_history: false }
    }

    /// Makes [`run`](Self::run) verify every revision too, and every page of a database that is a file.
    #[must_use]
    pub fn with_history(self, with_history: bool) -> Self {
        Self { with_history, ..self }
    }

    /// Looks at every player, world, warp and settings file, and changes nothing. `progress` is called for each, from any thread.
    pub async fn run(self, progress: impl Fn() + Send + Sync + 'static) -> Result<CheckReport> {
        let (atlas, unreadable_worlds) = self.worlds()?;
        let atlas = ForeignServers::read(self.context, &*atlas).await?.own_worlds(atlas);
        let storage = &self.context.storage;
        let damage = if self.with_history { storage.database_damage(true).await? } else { None };
        let checked = Arc::new(AtomicUsize::new(0));
        let counter = checked.clone();
        // After a game's update this holds for everybody, so it is said once.
        let newer = Arc::new(Mutex::new(BTreeMap::<String, usize>::new()));
        let counted_newer = newer.clone();
        let worlds = atlas.clone();
        let of_players = self.context.scan(move |head, loaded| {
            counter.fetch_add(1, Ordering::Relaxed);
            progress();
            if let Some(version) = loaded.as_ref().ok().and_then(|loaded| newer_version(&loaded.document)) {
                *counted_newer.lock().entry(version).or_default() += 1;
            }
            let problems = problems_of(&head, &loaded, &*worlds);
            if problems.is_empty() && head.erased.is_none() { None } else { Some((head, problems)) }
        });
        let (found, strays) = tokio::try_join!(of_players.try_collect::<Vec<_>>().err_into(), self.strays())?;
        let mut problems = Vec::new();
        for (head, of_player) in found {
            if head.erased.is_some()
                && let Some(erased) = storage.back_after_erasure(head.uuid).await?
            {
                let problem = format!("was erased {}, and their file is back", When::Time(erased));
                problems.push(Problem::of_player(&head, problem, "if a backup brought it, `erase` them again"));
            }
            problems.extend(of_player);
        }

        let mut revisions = None;
        match damage.or(storage.database_damage(false).await?) {
            Some(damage) => problems.push(Problem::of_database(damage, self.context.players_folder().is_some())),
            None if self.with_history => revisions = Some(self.verify_histories(&mut problems).await?),
            None => {}
        }
        problems.extend(strays.iter().map(|path| Problem::of_stray(path)));
        problems.extend(unreadable_worlds.iter().map(Problem::of_settings_file));
        for (version, count) in std::mem::take(&mut *newer.lock()) {
            let problem = format!("{count} of the players' files are of a newer game than Wayhold knows: {version}");
            problems.push(Problem::new(problem, folder_checks::NEWER_GAME_ADVICE));
        }
        if self.context.only_player().is_none() {
            problems.extend(folder_checks::problems(self.context, &*atlas).await);
        }
        Ok(CheckReport { checked: checked.load(Ordering::Relaxed), revisions, problems, repairs: Vec::new() })
    }

    /// Adds a problem for each player who has damaged revisions, and gives the number of revisions that were read.
    async fn verify_histories(self, problems: &mut Vec<Problem>) -> Result<usize> {
        const MAX_NAMED: usize = 10;
        let storage = &self.context.storage;
        let players = match self.context.only_player() {
            Some(player) => vec![player],
            None => storage.everybody().await?,
        };
        let mut revisions = 0;
        for player in players {
            let problem = match storage.verify_history(player).await {
                Ok(Verified { revisions: count, damaged, .. }) => {
                    revisions += count;
                    if damaged.is_empty() {
                        continue;
                    }
                    let named: Vec<_> = damaged.iter().take(MAX_NAMED).map(ToString::to_string).collect();
                    let more = if damaged.len() > MAX_NAMED { ", …" } else { "" };
                    format!("{} of their {count} revisions cannot be read: {}{more}", damaged.len(), named.join(", "))
                }
                Err(error) if error.is_transient() => return Err(error.into()),
                Err(error) => format!("their history cannot be read: {error}"),
            };
            let name = storage.head(player).await?.and_then(|head| head.summary.name);
            let advice = "`import --history-only` the backups of that time";
            problems.push(Problem { uuid: Some(player), name, ..Problem::new(problem, advice) });
        }
        Ok(revisions)
    }

    /// The worlds that players are judged by, and the folder's worlds whose settings cannot be read.
    fn worlds(self) -> Result<(Arc<dyn Atlas>, Vec<FileError>)> {
        if self.context.only_player().is_some() {
            return Ok((self.context.atlas()?, Vec::new()));
        }
        // A running server knows its worlds better than its folder does. It will still need the files at its next start.
        match (self.context.folder_with_assets().read_atlas(), self.context.given_atlas.clone()) {
            (Ok((_, unreadable)), Some(given)) => Ok((given, unreadable)),
            (Err(error), Some(given)) => Ok((given, vec![error])),
            (Ok((stored, unreadable)), None) => Ok((Arc::new(stored), unreadable)),
            (Err(error), None) => Err(error.into()),
        }
    }

    /// Repairs what `found` lists that is safe to repair, and nothing else. What it replaces stays in history.
    ///
    /// A player who has another such problem by now is left as they are, with a conflict.
    pub async fn repair(self, found: &CheckReport, delivery: &Delivery, progress: impl Fn()) -> Result<CheckReport> {
        let mut problems = found.problems.clone();
        // Of the problems that name no player, only the database's can be repaired.
        if let Some(database) = problems.iter_mut().find(|problem| problem.repairable && problem.uuid.is_none())
            && !delivery.dry_run
        {
            self.context.storage.salvage().await?;
            database.repaired = true;
        }
        let repairable = problems.iter().filter(|problem| problem.repairable);
        let players: BTreeSet<_> = repairable.filter_map(|problem| problem.uuid).collect();
        if players.is_empty() {
            return Ok(CheckReport {
                checked: found.checked,
                revisions: found.revisions,
                problems,
                repairs: Vec::new(),
            });
        }
        let sender = Sender::for_many(self.context, delivery).await?;
        let atlas = own_worlds(self.context).await?;
        let players = players.into_iter().collect();
        let listed = found.problems.iter().filter_map(|it| Some((it.uuid?, it.problem.as_str()))).collect();
        let repairs = sender
            .for_each(players, progress, |player| self.repair_as_listed(&sender, player, &listed, &*atlas))
            .await?;

        // A problem only counts as repaired if checking the player again does not find it.
        let mut changed = BTreeSet::new();
        let mut remaining = BTreeSet::new();
        for report in &repairs {
            if report.outcome.status == Status::Changed && !report.dry_run {
                changed.insert(report.uuid);
                for problem in self.check_again(report.uuid, &*atlas).await? {
                    remaining.insert((report.uuid, problem.problem));
                }
            }
        }
        for problem in &mut problems {
            if let Some(player) = problem.uuid
                && problem.repairable
            {
                problem.repaired = changed.contains(&player) && !remaining.contains(&(player, problem.problem.clone()));
            }
        }
        Ok(CheckReport { checked: found.checked, revisions: found.revisions, problems, repairs })
    }

    async fn repair_as_listed(
        self,
        sender: &Sender<'_>,
        player: Uuid,
        listed: &BTreeSet<(Uuid, &str)>,
        atlas: &dyn Atlas,
    ) -> Result<Report> {
        let unchanged = Report::unchanged(self.context, player, sender.delivery()).await?;
        let (_, inbox) = self.context.storage.load_with_inbox(player).await?;
        let problems = self.check_again(player, atlas).await?;
        let is_listed = |problem: &Problem| listed.contains(&(player, problem.problem.as_str()));
        if let Some(new) = problems.iter().find(|problem| problem.repairable && !is_listed(problem)) {
            let outcome = Outcome::new(Status::Conflict, format!("the check did not list this: {}", new.problem));
            return Ok(Report { outcome, ..unchanged });
        }
        // Somebody who is playing is saved each second, so no revision would hold.
        let based_on = if unchanged.server.is_none() { Some(inbox.revision) } else { None };
        sender.based_on(based_on).send(player, Change::Repair).await
    }

    async fn check_again(self, player: Uuid, atlas: &dyn Atlas) -> Result<Vec<Problem>> {
        let Some(head) = self.context.storage.head(player).await? else { return Ok(Vec::new()) };
        let Some(loaded) = self.context.storage.load(player).await.transpose() else { return Ok(Vec::new()) };
        Ok(problems_of(&head, &loaded, atlas))
    }

    /// The files among the players' that the game ignores, such as a file-sync program's copies.
    pub async fn strays(self) -> Result<Vec<PathBuf>> {
        let Some(path) = self.context.players_folder() else { return Ok(Vec::new()) };
        if self.context.only_player().is_some() {
            return Ok(Vec::new());
        }
        let folder = PlayersFolder::new(path);
        Ok(blocking(move || folder.list()).await?.strays)
    }
}

/// What is wrong with one player's files, and then with the player.
fn problems_of(head: &Head, loaded: &Result<Loaded, StorageError>, atlas: &dyn Atlas) -> Vec<Problem> {
    let Loaded { document, notices, .. } = match loaded {
        Ok(loaded) => loaded,
        Err(StorageError::Damaged { problem, .. }) => {
            let advice = "no good copy is left: `import --history-only` a backup, then `restore` the player";
            return vec![Problem::of_player(head, format!("damaged: {problem}"), advice)];
        }
        Err(error) => return vec![Problem::of_player(head, error, "make the file readable")],
    };
    let mut problems = Vec::new();
    for notice in notices {
        let remedy = match notice {
            Notice::BackupUsed { .. } | Notice::HistoryUsed { .. } => "writes the last good save back",
            _ => "writes the file as the game would",
        };
        problems.push(Problem::with_remedy(head, notice, remedy));
    }
    for problem in change::problems(document, Some(head.uuid), atlas) {
        problems.push(match problem.remedy(document) {
            Some(remedy) => Problem::with_remedy(head, problem, remedy),
            None if matches!(problem, PlayerProblem::PerhapsBelowWorld(_)) => {
                Problem::of_player(head, problem, "if they are stuck there, `tp PLAYER --spawn`")
            }
            None => Problem::of_player(head, problem, "`set` or `unset` that value, or `restore` it with --only"),
        });
    }
    for DeadEnd { is_a_bed, name, world, is_world_gone } in dead_ends(document, atlas) {
        let (kind, removal) = if is_a_bed {
            ("bed", format!("`unset` {}.RespawnPoints", join_path("Player.PlayerData.PerWorldData", &world)))
        } else {
            ("home", "`homes PLAYER remove` it".to_owned())
        };
        let (place, fix) = if is_world_gone {
            ("in the missing world", format!("bring the world back, or {removal}"))
        } else {
            ("below the world", removal)
        };
        problems.push(Problem::of_player(head, format!("their {kind} {name} is {place} {world}"), &fix));
    }
    problems
}

impl Problem {
    /// One that no repair mends. `advice` is what the operator can do.
    pub(crate) fn new(problem: impl Display, advice: &str) -> Self {
        Self {
            uuid: None,
            name: None,
            problem: problem.to_string(),
            fix: advice.to_owned(),
            repairable: false,
            repaired: false,
        }
    }

    fn of_player(head: &Head, problem: impl Display, advice: &str) -> Self {
        Self { uuid: Some(head.uuid), name: head.summary.name.clone(), ..Self::new(problem, advice) }
    }

    /// One that a repair mends. `remedy` is what the repair does.
    fn with_remedy(head: &Head, problem: impl Display, remedy: &str) -> Self {
        Self { repairable: true, ..Self::of_player(head, problem, &format!("`check --repair` {remedy}")) }
    }

    fn of_stray(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let problem = format!("stray file, which the game ignores: {name}");
        let advice = "`import --history-only` it to keep it, then move it away";
        Self { uuid: uuid_at_start(&name), ..Self::new(problem, advice) }
    }

    fn of_database(damage: String, has_player_files: bool) -> Self {
        if !has_player_files {
            return Self::new(damage, "stop every server, and put a backup in its place");
        }
        let fix =
            "`check --history --repair` sets it aside, and goes on with the players' files and what can be salvaged";
        Self { repairable: true, ..Self::new(damage, fix) }
    }

    pub(crate) fn of_settings_file(error: impl Display) -> Self {
        Self::new(error, "correct the file, or put its .bak in its place")
    }
}
