//! Saying, for people, what came of a change.

use std::io;

use wayhold::change::{NEEDS_OFFLINE, Status};
use wayhold_operator::{Failure, Report};

use crate::options::Global;
use crate::terminal::{line, note, quoted};
use crate::text::{counted, who};

/// The report, and the command that undoes the change.
pub fn print_with_undo(report: &Report, global: &Global) -> io::Result<()> {
    print(report, global)?;
    if report.undoable
        && let Some(id) = &report.id
    {
        line(format_args!("undo: {} undo {} {}", global.invocation(), report.uuid, argument(id)))?;
    }
    Ok(())
}

/// An id as the last word of a command. One that starts with a dash would be taken for an option.
fn argument(id: &str) -> String {
    if id.starts_with('-') { format!("-- {}", quoted(id)) } else { quoted(id) }
}

/// Each report that has something to say, and then the totals.
pub fn print_all(reports: &[Report], global: &Global) -> io::Result<()> {
    for report in reports {
        if report.outcome.status != Status::Unchanged || !report.outcome.warnings.is_empty() {
            print(report, global)?;
        }
    }
    let changed = reports.iter().filter(|report| report.outcome.status == Status::Changed).count();
    let failed = reports.iter().filter(|report| report.outcome.status.is_failure()).count();
    let verb = if reports.iter().any(|report| report.dry_run) { "would change" } else { "changed" };
    line(format_args!("{}: {changed} {verb}, {failed} refused", counted(reports.len(), "player")))
}

fn print(report: &Report, global: &Global) -> io::Result<()> {
    let who = who(report.name.as_deref(), report.uuid);
    let message = &report.outcome.message;
    let id = report.id.as_deref().unwrap_or_default();
    match report.outcome.status {
        // `print_warnings` puts these on standard error.
        Status::Refused | Status::Conflict | Status::Overwritten => Ok(()),
        Status::Unchanged => line(format_args!("{who}: {message}")),
        Status::Waiting if report.dry_run => line(format_args!("{who}: it would wait: {message} (dry run)")),
        Status::Waiting if message.ends_with(NEEDS_OFFLINE) => {
            line(format_args!("{who}: waiting in their inbox as {id}: {message}"))?;
            line(format_args!("  to have it done now: {} kick {}", global.invocation(), report.uuid))
        }
        Status::Waiting => {
            line(format_args!("{who}: waiting in their inbox: {message}"))?;
            let inbox = format!("{} inbox {}", global.invocation(), report.uuid);
            line(format_args!("  once there is room: {inbox} --retry"))?;
            line(format_args!("  or to cancel it:    {inbox} --cancel {}", quoted(id)))
        }
        Status::Queued => line(format_args!("{who}: queued as {id}: {message}")),
        _ if report.repeated && id.ends_with("+undo") => line(format_args!("{who}: it was already undone: {message}")),
        _ if report.repeated => line(format_args!("{who}: {id} was already delivered: {message}")),
        Status::Changed | Status::Removed => {
            line(format_args!("{who}: {message}"))?;
            print_details(report)
        }
    }
}

fn print_details(report: &Report) -> io::Result<()> {
    let mut details = Vec::new();
    if report.dry_run {
        details.push("dry run: nothing was changed".to_owned());
    }
    if let Some(revision) = report.revision {
        details.push(format!("revision {revision}"));
    }
    if let Some(server) = &report.server {
        details.push(format!("through server {server}"));
    }
    if let Some(file) = &report.file {
        details.push(format!("in {}", file.display()));
    }
    if details.is_empty() { Ok(()) } else { line(format_args!("  {}", details.join(", "))) }
}

/// The warnings and any refusal, on standard error.
pub fn print_warnings(report: &Report) {
    let who = who(report.name.as_deref(), report.uuid);
    for warning in &report.outcome.warnings {
        note(format_args!("warning: {who}: {warning}"));
    }
    if report.outcome.status.is_failure() {
        let kind = if report.outcome.status == Status::Conflict { "conflict" } else { "refused" };
        note(format_args!("{kind}: {who}: {}; nothing was changed", report.outcome.message));
    }
}

/// Names each failure on standard error, after `label`.
pub fn print_failures(label: &str, failures: &[Failure]) {
    for Failure { uuid, problem } in failures {
        match uuid {
            Some(uuid) if !problem.contains(&uuid.to_string()) => note(format_args!("{label}: {uuid}: {problem}")),
            _ => note(format_args!("{label}: {problem}")),
        }
    }
}
