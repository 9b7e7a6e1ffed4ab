//! Sending a change, and saying what came of it.

use std::io;

use uuid::Uuid;
use wayhold::change::{Change, Status};
use wayhold_operator::{Delivery, Failure, Report};

use crate::context::{Context, Ended, exit_code};
use crate::terminal::{line, note, quoted};
use crate::text::{counted, who};

pub const IS_OFFLINE: &str = "Is the player offline?";
pub const ALL_OFFLINE: &str = "Are these players offline?";

impl Context<'_> {
    pub async fn send(&self, player: Uuid, change: Change, delivery: Delivery) -> Ended {
        let submit = async |how: &Delivery| self.operator.submit(player, change.clone(), how).await;
        self.report(&self.guarded(IS_OFFLINE, delivery, submit).await?)
    }

    pub fn report(&self, report: &Report) -> Ended {
        complain(report);
        self.print(report, || self.describe_with_undo(report))?;
        exit_code(!report.outcome.status.is_failure())
    }

    pub fn report_all(&self, reports: &[Report]) -> Ended {
        let count = |wanted: fn(Status) -> bool| reports.iter().filter(|it| wanted(it.outcome.status)).count();
        let (changed, failed) = (count(|status| status == Status::Changed), count(Status::is_failure));
        reports.iter().for_each(complain);
        self.print(reports, || {
            let is_news = |it: &&Report| it.outcome.status != Status::Unchanged || !it.outcome.warnings.is_empty();
            reports.iter().filter(is_news).try_for_each(|it| self.describe(it))?;
            let verb = if reports.iter().any(|it| it.dry_run) { "would change" } else { "changed" };
            line(format_args!("{}: {changed} {verb}, {failed} refused", counted(reports.len(), "player")))
        })?;
        exit_code(failed == 0)
    }

    pub fn describe_with_undo(&self, report: &Report) -> io::Result<()> {
        self.describe(report)?;
        report.previous_revision.filter(|_| !report.repeated).map_or(Ok(()), |revision| {
            line(format_args!("undo: {} restore {} --at {revision}", self.global.invocation(), report.uuid))
        })
    }

    fn describe(&self, report: &Report) -> io::Result<()> {
        let (who, message) = (who(report.name.as_deref(), report.uuid), &report.outcome.message);
        let id = report.id.as_deref().unwrap_or_default();
        match report.outcome.status {
            Status::Refused | Status::Conflict => Ok(()),
            Status::Unchanged => line(format_args!("{who}: {message}")),
            Status::Waiting if report.dry_run => line(format_args!("{who}: it would wait: {message} (dry run)")),
            Status::Waiting => {
                line(format_args!("{who}: waiting in their inbox: {message}"))?;
                let inbox = format!("{} inbox {}", self.global.invocation(), report.uuid);
                line(format_args!("  once there is room: {inbox} --retry"))?;
                line(format_args!("  or to cancel it:    {inbox} --cancel {}", quoted(id)))
            }
            Status::Queued => line(format_args!("{who}: queued as {id}: {message}")),
            _ if report.repeated => line(format_args!("{who}: {id} was already delivered: {message}")),
            Status::Changed | Status::Removed => {
                line(format_args!("{who}: {message}"))?;
                let revision = report.revision.map(|revision| format!("revision {revision}"));
                let server = report.server.as_ref().map(|server| format!("through server {server}"));
                let file = report.file.as_ref().map(|file| format!("in {}", file.display()));
                let dry_run = report.dry_run.then(|| "dry run: nothing was changed".to_owned());
                let details: Vec<_> = [dry_run, revision, server, file].into_iter().flatten().collect();
                if details.is_empty() { Ok(()) } else { line(format_args!("  {}", details.join(", "))) }
            }
        }
    }
}

/// What belongs on standard error.
pub fn complain(report: &Report) {
    let who = who(report.name.as_deref(), report.uuid);
    report.outcome.warnings.iter().for_each(|warning| note(format_args!("warning: {who}: {warning}")));
    if report.outcome.status.is_failure() {
        let kind = if report.outcome.status == Status::Conflict { "conflict" } else { "refused" };
        note(format_args!("{kind}: {who}: {}; nothing was changed", report.outcome.message));
    }
}

/// Names each failure on standard error.
pub fn warn_of(kind: &str, failures: &[Failure]) {
    for Failure { uuid, problem } in failures {
        match uuid.filter(|uuid| !problem.contains(&uuid.to_string())) {
            Some(uuid) => note(format_args!("{kind}: {uuid}: {problem}")),
            None => note(format_args!("{kind}: {problem}")),
        }
    }
}
