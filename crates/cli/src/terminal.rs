//! Results on standard output, everything else on standard error, and no player's control characters on either.

use std::cell::RefCell;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::LazyLock;
use std::time::Duration;

use comfy_table::{ContentArrangement, Table, presets};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;
use wayhold_world::Printable;

/// What is captured past this many bytes is dropped.
const MAX_CAPTURED_BYTES: usize = 256 << 10;

thread_local! {
    /// Takes the place of both outputs while this thread runs a command that was typed in the game.
    static CAPTURED: RefCell<Option<Vec<u8>>> = const { RefCell::new(None) };
}

/// Runs `command`, and gives the lines that it has printed on this thread. It asks nothing and shows no progress.
pub fn capture(command: impl FnOnce()) -> Vec<String> {
    CAPTURED.set(Some(Vec::new()));
    command();
    String::from_utf8_lossy(&CAPTURED.take().unwrap_or_default()).lines().map(str::to_owned).collect()
}

pub fn is_captured() -> bool {
    CAPTURED.with_borrow(Option::is_some)
}

/// An output, unless it is being captured.
struct Capturable<W>(W);

impl<W: Write> Write for Capturable<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        CAPTURED.with_borrow_mut(|captured| {
            let Some(captured) = captured else { return self.0.write(bytes) };
            let room = MAX_CAPTURED_BYTES - captured.len();
            captured.extend(&bytes[..bytes.len().min(room)]);
            Ok(bytes.len())
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        if is_captured() { Ok(()) } else { self.0.flush() }
    }
}

/// One line of a result.
pub fn line(text: impl Display) -> io::Result<()> {
    writeln!(Capturable(io::stdout().lock()), "{}", Printable(&text.to_string()))
}

/// One line of a warning or a hint.
pub fn note(text: impl Display) {
    // Nobody is left to tell when standard error is closed.
    let _ = writeln!(Capturable(io::stderr().lock()), "{}", Printable(&text.to_string()));
}

/// One JSON value, on one line.
pub fn json(value: &(impl Serialize + ?Sized)) -> io::Result<()> {
    let mut output = BufWriter::new(io::stdout().lock());
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut output, Escaping))?;
    writeln!(output)?;
    output.flush()
}

/// JSON leaves the controls from U+007F up as they are, and terminals obey some of them.
struct Escaping;

impl serde_json::ser::Formatter for Escaping {
    fn write_string_fragment<W: Write + ?Sized>(&mut self, output: &mut W, mut text: &str) -> io::Result<()> {
        while let Some((at, c)) = text.char_indices().find(|(_, c)| c.is_control()) {
            write!(output, "{}\\u{:04x}", &text[..at], u32::from(c))?;
            text = &text[at + c.len_utf8()..];
        }
        output.write_all(text.as_bytes())
    }
}

/// Columns that wrap to fit a terminal. In a pipe each row stays one line.
pub fn table<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> io::Result<()> {
    const GAP: u16 = 2;
    let printable = rows.into_iter().map(|row| row.map(|cell| Printable(&cell).to_string()));
    let rows: Vec<_> = std::iter::once(header.map(str::to_uppercase)).chain(printable).collect();
    let widest = |column: usize| rows.iter().map(|row| row[column].width()).max().unwrap_or(0);
    let widths: [usize; N] = std::array::from_fn(|column| widest(column) + usize::from(GAP));
    let mut table = Table::new();
    let mut output = BufWriter::new(Capturable(io::stdout().lock()));
    if !is_captured() && table.width().is_some_and(|room| usize::from(room) < widths.iter().sum()) {
        table.load_preset(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic).add_rows(rows);
        for column in table.column_iter_mut() {
            column.set_padding((0, GAP));
        }
        for line in table.lines() {
            writeln!(output, "{}", line.trim_end())?;
        }
    } else {
        // Wrapping holds over a kilobyte a row, which a list of everybody cannot afford.
        for row in rows {
            let cells = row.iter().zip(widths).map(|(cell, width)| cell.clone() + &" ".repeat(width - cell.width()));
            writeln!(output, "{}", cells.collect::<String>().trim_end())?;
        }
    }
    output.flush()
}

/// As a shell takes it for one word. On Windows that is PowerShell.
pub fn quoted(word: impl AsRef<str>) -> String {
    let word = word.as_ref();
    let is_plain =
        |letter: char| letter.is_alphanumeric() || "._-:/+".contains(letter) || std::path::is_separator(letter);
    let quote = if cfg!(windows) { "''" } else { r"'\''" };
    if word.chars().all(is_plain) { word.to_owned() } else { format!("'{}'", word.replace('\'', quote)) }
}

/// Whether standard output is a terminal with too few columns for a wide table.
pub fn is_narrow() -> bool {
    static IS_NARROW: LazyLock<bool> = LazyLock::new(|| Table::new().width().is_some_and(|width| width < 120));
    is_captured() || *IS_NARROW
}

/// A count of `things` that shows only on a terminal, and goes when it is dropped.
pub fn progress(things: &'static str) -> ProgressBar {
    if is_captured() {
        return ProgressBar::hidden();
    }
    let style = ProgressStyle::with_template("{spinner} {human_pos} {msg} ({elapsed})").expect("a valid template");
    let bar = ProgressBar::new_spinner().with_style(style).with_message(things).with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    bar
}

/// Asks a question to which only "y" or "yes" is yes. `None` when there is no terminal to ask on.
pub fn ask(question: impl Display) -> io::Result<Option<bool>> {
    if is_captured() || !io::stdin().is_terminal() || !io::stderr().is_terminal() {
        return Ok(None);
    }
    write!(io::stderr(), "{} [y/N] ", Printable(&question.to_string()))?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(Some(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")))
}

/// Resolves on Ctrl-C, or when the system asks the process to end. It listens from this call on.
pub fn stop_requested() -> io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::unix::{SignalKind, signal};
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?)
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) = (tokio::signal::windows::ctrl_c()?, tokio::signal::windows::ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

/// Reports why a command ended early. A reader that has seen enough and closed the pipe is no failure.
pub fn fail(error: &anyhow::Error) -> ExitCode {
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return ExitCode::SUCCESS;
    }
    let mut message = error.to_string();
    for cause in error.chain().skip(1).map(ToString::to_string) {
        // Many errors already repeat their cause.
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    note(format_args!("error: {message}"));
    ExitCode::FAILURE
}
