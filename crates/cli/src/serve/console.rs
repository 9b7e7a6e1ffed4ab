//! Commands from standard input.

use std::io::{self, BufRead, Read};
use std::sync::Arc;

use tokio::sync::{Notify, mpsc};
use wayhold::Universe;
use wayhold::commands::{Command, MAX_COMMAND_LENGTH, Sender};

use super::output::Output;

/// The `stop` command, which wakes whoever waits on `signal`.
pub fn stop(signal: &Arc<Notify>) -> Command {
    let signal = Arc::clone(signal);
    Command::new("stop", "Saves everyone and stops the server", move |context| {
        context.reply("Saving everyone.");
        signal.notify_one();
        async { Ok(()) }
    })
}

/// Runs each line, one after the other, until standard input ends.
pub async fn run(universe: &Universe, output: Output) {
    let (sender, mut lines) = mpsc::channel(1);
    // A thread of its own, since a read of standard input cannot be cancelled.
    std::thread::spawn(move || {
        let mut input = io::stdin().lock();
        while let Ok(Some(line)) = read_line(&mut input)
            && sender.blocking_send(line).is_ok()
        {}
    });
    while let Some(line) = lines.recv().await {
        let command = line.trim_start_matches('\u{feff}');
        if !command.trim().is_empty() {
            for reply in universe.run_command(Sender::Console, command).await {
                output.say(reply);
            }
        }
    }
}

/// Of a line that is too long, it keeps just enough for the command table to refuse it.
fn read_line(input: &mut impl BufRead) -> io::Result<Option<String>> {
    let mut line = Vec::new();
    input.take(2 * MAX_COMMAND_LENGTH as u64).read_until(b'\n', &mut line)?;
    if line.last().is_some_and(|last| *last != b'\n') {
        input.skip_until(b'\n')?;
    }
    Ok((!line.is_empty()).then(|| String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']).to_owned()))
}
