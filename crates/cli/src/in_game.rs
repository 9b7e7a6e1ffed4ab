//! The commands that a stock server's operator can also type in the game, below `/wayhold`.
//!
//! They are the command line's own, run on the gateway's storage. Whoever has the plugin's token can send any line here,
//! so only what is listed can be reached, and nothing that names a file or a storage.

use clap::builder::ValueParser;
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, FromArgMatches, Subcommand};
use tokio::runtime::Handle;
use wayhold_server::gateway::{AdminCommand, AdminCommands, AdminRequest};

use crate::commands::{self, Command};
use crate::options::Global;
use crate::terminal;

const OFFERED: [&str; 11] =
    ["history", "restore", "undo", "give", "take", "tp", "check", "inbox", "tell", "kick", "drain"];

/// All that follows the player is text, so no word of theirs is read as `option=value`.
const WITH_FREE_TEXT: [&str; 2] = ["tell", "kick"];

const YES: &str = "yes";

pub struct InGame;

impl AdminCommands for InGame {
    fn list(&self) -> Vec<AdminCommand> {
        let describe = |command: clap::Command| AdminCommand {
            name: command.get_name().to_owned(),
            summary: command.get_about().map(ToString::to_string).unwrap_or_default(),
        };
        offered().into_iter().map(describe).collect()
    }

    fn run(&self, request: AdminRequest) -> Vec<String> {
        terminal::capture(|| match parse(&request) {
            Ok((command, yes)) => {
                let mut global = Global::in_game(request.operator);
                global.yes = yes;
                if let Err(error) = Handle::current().block_on(commands::run(&global, command)) {
                    terminal::fail(&error);
                }
            }
            Err(help_or_mistake) => {
                for line in help_or_mistake.lines().filter(|line| !line.trim().is_empty()) {
                    terminal::note(line);
                }
            }
        })
    }
}

/// The offered commands, without the options of every command: `--dir`, `--storage`, `--json` and `--yes`.
///
/// Nothing can be asked here, so `restore` and `give`, which ask, each have a `--yes` of their own.
fn offered() -> Vec<clap::Command> {
    let all = Command::augment_subcommands(clap::Command::new("wayhold"));
    let yes = |help| Arg::new(YES).long(YES).action(ArgAction::SetTrue).help(help);
    let all = all.mut_subcommand("restore", |restore| restore.arg(yes("Go ahead even if it takes items away")));
    let all = all.mut_subcommand("give", |give| give.arg(yes("Go ahead even if the id may be misspelt")));
    all.get_subcommands().filter(|command| OFFERED.contains(&command.get_name())).cloned().collect()
}

/// Whether an argument is refused. `--wait` could hold a turn for ever, and `--all` rolls back every server's players.
fn is_closed(argument: &Arg, is_console: bool) -> bool {
    let is_path = argument.get_value_parser().type_id() == ValueParser::path_buf().type_id();
    is_path || argument.get_id() == "wait" || (argument.get_id() == "all" && !is_console)
}

/// The command, and whether it has `--yes`.
fn parse(request: &AdminRequest) -> Result<(Command, bool), String> {
    let offered = offered().into_iter().find(|command| command.get_name() == request.name);
    let command = offered.ok_or("error: there is no such command")?;
    let mut words = vec![request.name.clone()];
    words.extend(request.arguments.iter().map(|word| as_option(&command, word).unwrap_or(word.clone())));

    // The examples are for a shell.
    let shown = command.clone().after_help(None::<&str>).mut_args(|argument| {
        let is_hidden = is_closed(&argument, request.is_console);
        argument.hide(is_hidden)
    });
    let root = clap::Command::new("wayhold").bin_name("/wayhold").no_binary_name(true).term_width(0).subcommand(shown);
    let matches = root.try_get_matches_from(words).map_err(|error| error.render().to_string())?;
    let given = matches.subcommand_matches(&request.name).expect("its name is the first word");
    for argument in command.get_arguments().filter(|argument| is_closed(argument, request.is_console)) {
        if given.value_source(argument.get_id().as_str()) == Some(ValueSource::CommandLine) {
            return Err(format!("error: `{}` cannot be used from here; nothing was changed", argument.get_id()));
        }
    }
    let yes = matches!(given.try_get_one(YES), Ok(Some(true)));
    Ok((Command::from_arg_matches(&matches).map_err(|error| error.render().to_string())?, yes))
}

/// Reads `at=41` as `--at=41`, and `spawn=yes` as `--spawn`, for builds of the game that keep any `--word` to themselves.
fn as_option(command: &clap::Command, word: &str) -> Option<String> {
    let (name, value) = word.split_once('=')?;
    if WITH_FREE_TEXT.contains(&command.get_name()) {
        return None;
    }
    let option = command.get_arguments().find(|argument| argument.get_long() == Some(name))?;
    let is_flag = matches!(option.get_action(), ArgAction::SetTrue);
    let needs_no_value = is_flag || option.get_num_args().is_some_and(|count| count.min_values() == 0);
    Some(if needs_no_value && value == "yes" { format!("--{name}") } else { format!("--{word}") })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_argument_that_names_a_file_is_closed_even_to_the_console() {
        let all = Command::augment_subcommands(clap::Command::new("wayhold"));
        let mut arguments = all.find_subcommand("export").unwrap().get_positionals();
        assert!(is_closed(arguments.next().unwrap(), true));
    }

    #[test]
    fn no_offered_command_has_one_below_it_whose_arguments_would_go_unchecked() {
        assert!(offered().iter().all(|command| !command.has_subcommands()));
    }
}
