//! What a command works with: the opened folder, and the ways to ask and to answer.

use std::io;
use std::process::ExitCode;

use anyhow::bail;
use serde::Serialize;
use uuid::Uuid;
use wayhold::change::Change;
use wayhold_operator::{Consent, Delivery, InvalidRequest, OpenMode, Operator, OperatorError, Report};

use crate::options::Global;
use crate::{report, terminal};

/// What [`Context::guarded`] asks before a change to one player, and to many.
pub const IS_OFFLINE: &str = "Is the player offline?";
pub const ALL_OFFLINE: &str = "Are these players offline?";

/// How a command ends.
pub type CommandResult = anyhow::Result<ExitCode>;

/// 1 if anything was passed over or went wrong.
pub fn exit_code(all_went_well: bool) -> CommandResult {
    Ok(if all_went_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// A command that works on stored players.
pub trait PlayerCommand {
    /// How the folder must be opened for it.
    fn open_mode(&self) -> OpenMode {
        OpenMode::Read
    }

    async fn run(&self, context: &Context<'_>) -> CommandResult;
}

/// Opens the folder for `command`, and closes it however that ends.
pub async fn run(global: &Global, command: impl PlayerCommand) -> CommandResult {
    if let Some(operator) = &global.operator {
        return command.run(&Context { global, operator: operator.clone() }).await;
    }
    let operator = match Operator::open(&global.dir, global.storage()?, command.open_mode()).await {
        Err(error @ OperatorError::NoServer(_)) => bail!("{error}; name one with --dir"),
        opened => opened?,
    };
    if global.storage()?.is_none() {
        check_players_are_here(&operator, command.open_mode())?;
    }
    let user = ["SUDO_USER", "USER", "USERNAME"].iter().find_map(|name| std::env::var(name).ok());
    let assets = global.assets(operator.folder())?;
    let context = Context { global, operator: operator.with_assets(assets).by(user.as_deref().unwrap_or("operator")) };
    let ended = command.run(&context).await;
    let closed = context.operator.close().await;
    // The command's own error says more than one from closing.
    let code = ended?;
    closed?;
    Ok(code)
}

/// On a stock server that uses a shared gateway, the folder's files are only copies. A change to them would be reported
/// as done, and never reach the player.
fn check_players_are_here(operator: &Operator, mode: OpenMode) -> anyhow::Result<()> {
    let note = operator.folder().root().join("mods/Wayhold_Storage/last-gateway.txt");
    if operator.players_folder().is_none() || !note.exists() {
        return Ok(());
    }
    let problem = "this server's players are kept by a gateway, and the files here are only copies; use its console, or \
        name its storage with --storage";
    if mode != OpenMode::Read {
        bail!("{problem}. If the server has left that gateway, delete {}", note.display());
    }
    terminal::note(format_args!("warning: {problem}"));
    Ok(())
}

/// What a command works with.
pub struct Context<'a> {
    pub global: &'a Global,
    pub operator: Operator,
}

impl Context<'_> {
    /// The player whom an argument names.
    pub async fn player(&self, argument: &str) -> Result<Uuid, OperatorError> {
        self.operator.players().resolve(argument).await
    }

    /// The id of the item that an argument names. One that the server no longer has may still lie about, so that only warns.
    pub async fn item(&self, argument: &str) -> Result<String, OperatorError> {
        if argument.ends_with('*') {
            return Ok(argument.to_owned());
        }
        match self.operator.items().id_of(argument).await {
            Err(unknown @ OperatorError::Invalid(InvalidRequest::UnknownItem { .. })) => {
                terminal::note(format_args!("warning: {unknown}"));
                Ok(argument.to_owned())
            }
            answer => answer,
        }
    }

    pub async fn item_if_any(&self, argument: Option<&str>) -> Result<Option<String>, OperatorError> {
        match argument {
            Some(argument) => self.item(argument).await.map(Some),
            None => Ok(None),
        }
    }

    /// Prints `value` for scripts, or runs `for_people`.
    pub fn print(
        &self,
        value: &(impl Serialize + ?Sized),
        for_people: impl FnOnce() -> io::Result<()>,
    ) -> io::Result<()> {
        if self.global.json { terminal::json(value) } else { for_people() }
    }

    /// Runs `request`. Where it needs consent, lists what it would do and asks. Where a stock server stands in its way,
    /// asks `question`. After each yes it runs it again.
    pub async fn guarded<T>(
        &self,
        question: &str,
        delivery: Delivery,
        request: impl AsyncFn(&Delivery) -> Result<T, OperatorError>,
    ) -> anyhow::Result<T> {
        let consent = if self.global.yes { Consent::Given } else { Consent::NotGiven };
        let mut delivery = Delivery { assume_offline: self.global.yes, consent, ..delivery };
        loop {
            match request(&delivery).await {
                Err(obstacle @ OperatorError::StockServer { .. }) if !delivery.assume_offline => {
                    match terminal::ask(format_args!("A stock server seems to be running on this folder. {question}"))?
                    {
                        Some(true) => delivery.assume_offline = true,
                        Some(false) => return Err(obstacle.into()),
                        None => bail!("{obstacle}. {question} If so, add --yes"),
                    }
                }
                Err(OperatorError::NeedsConsent(asked)) => {
                    terminal::note(format_args!("This would {}:", asked.harm));
                    for player in &asked.players {
                        terminal::note(format_args!("  {player}"));
                    }
                    match terminal::ask("Go ahead?")? {
                        Some(true) => delivery.consent = asked.consent(),
                        Some(false) => bail!("nothing was changed"),
                        None => bail!("nothing was changed. To go ahead, add --yes"),
                    }
                }
                other => return Ok(other?),
            }
        }
    }

    /// Sends a change to a player, and says what came of it.
    pub async fn send(&self, player: Uuid, change: Change, delivery: Delivery) -> CommandResult {
        let submit = async |how: &Delivery| self.operator.changes().submit(player, change.clone(), how).await;
        self.report(&self.guarded(IS_OFFLINE, delivery, submit).await?)
    }

    /// Says what came of a change to one player.
    pub fn report(&self, report: &Report) -> CommandResult {
        report::print_warnings(report);
        self.print(report, || report::print_with_undo(report, self.global))?;
        exit_code(!report.outcome.status.is_failure())
    }

    /// Says what came of a change to many.
    pub fn report_all(&self, reports: &[Report]) -> CommandResult {
        for report in reports {
            report::print_warnings(report);
        }
        self.print(reports, || report::print_all(reports, self.global))?;
        exit_code(!reports.iter().any(|report| report.outcome.status.is_failure()))
    }
}
