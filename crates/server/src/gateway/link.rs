//! The way to one plugin: actions wait here until it fetches them, and its reports answer them.
//!
//! Both are lines of words, each word URL-encoded. [`Gateway::routes`](super::Gateway::routes) lists them.

use std::collections::{HashMap, VecDeque};
use std::fmt::{self, Display};
use std::pin::pin;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use tokio::sync::{Notify, oneshot};
use tokio::time::timeout;
use uuid::Uuid;
use wayhold::storage::Fence;

/// How long a request for actions waits for one. It is short, since a stopping gateway waits for its requests.
const POLL_TIME: Duration = Duration::from_secs(1);

/// The plugin gives up on any action after 30 seconds, and says so.
const ANSWER_TIME: Duration = Duration::from_secs(40);

/// How many actions can wait for a plugin that does not fetch them. One more is dropped, and so gets no answer.
const MAX_WAITING_ACTIONS: usize = 50_000;

/// Something for the plugin to do.
#[derive(Clone)]
pub(super) struct Action {
    verb: &'static str,
    id: String,
    /// The player and their session, and then the arguments.
    words: Vec<String>,
}

impl Action {
    pub fn new(verb: &'static str) -> Self {
        Self { verb, id: String::new(), words: vec![String::new(); 2] }
    }

    pub fn for_player(verb: &'static str, player: Uuid, session: Fence) -> Self {
        Self { verb, id: String::new(), words: vec![player.to_string(), session.to_string()] }
    }

    /// The plugin performs an id once in a session, whichever gateway sends it and however often.
    pub fn once_as(self, id: String) -> Self {
        Self { id, ..self }
    }

    pub fn with(mut self, word: impl Display) -> Self {
        self.words.push(word.to_string());
        self
    }

    fn line(&self) -> String {
        let mut line = self.verb.to_owned();
        for word in std::iter::once(&self.id).chain(&self.words) {
            line.push(' ');
            line.extend(utf8_percent_encode(word, NON_ALPHANUMERIC));
        }
        line + "\n"
    }
}

/// The words of one line from the plugin.
pub(super) fn words_of(line: &str) -> Vec<String> {
    let decode = |word: &str| percent_decode_str(&word.replace('+', " ")).decode_utf8_lossy().into_owned();
    line.split(' ').map(decode).collect()
}

/// What came of an action.
#[derive(Debug, Clone, PartialEq)]
pub(super) enum Reply {
    Done(Vec<String>),
    /// The player's world saves nobody. A teleport has happened, and nothing else has.
    Unsaved,
    /// The player was not as the action expected. They have been saved afresh.
    Stale,
    /// The player is in no world.
    Away,
    /// The player has not entered yet, or has left.
    Gone,
    /// This build of the game lacks the ability.
    Off,
    Failed(String),
    /// It may have happened, or may still.
    NoAnswer,
}

impl Reply {
    pub fn read(result: &str, words: &[String]) -> Self {
        match result {
            "done" => Self::Done(words.to_vec()),
            "unsaved" => Self::Unsaved,
            "stale" => Self::Stale,
            "away" => Self::Away,
            "gone" => Self::Gone,
            "off" => Self::Off,
            _ => Self::Failed(words.join(" ")),
        }
    }
}

/// Why it was not done.
impl Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Done(_) | Self::Stale => "the server's answer was not understood",
            Self::Unsaved => "they are in a world that saves nobody",
            Self::Away => "they are in no world",
            Self::Gone => "they are no longer here",
            Self::Off => "this build of the game cannot do that",
            Self::Failed(cause) => cause,
            Self::NoAnswer => "the server has not answered",
        })
    }
}

pub(super) struct Link {
    /// Tells this link's cursors and ids from those of a gateway before it.
    epoch: u64,
    next_id: AtomicU64,
    queue: Mutex<Queue>,
    news: Notify,
}

#[derive(Default)]
struct Queue {
    /// Each stays until the plugin's cursor has passed it, since the answer that carried it may have been lost.
    lines: VecDeque<String>,
    /// How many lines came before those.
    fetched: usize,
    /// By id: each action that is owed an answer.
    calls: HashMap<String, (String, oneshot::Sender<Reply>)>,
}

impl Queue {
    fn push(&mut self, line: String) {
        if self.lines.len() < MAX_WAITING_ACTIONS {
            self.lines.push_back(line);
        }
    }
}

impl Link {
    pub fn new() -> Self {
        let link = Self { epoch: fastrand::u64(..), next_id: 0.into(), queue: Mutex::default(), news: Notify::new() };
        link.send(&Action::new("describe"));
        link
    }

    /// For an action that has no answer.
    pub fn send(&self, action: &Action) {
        self.queue.lock().push(action.line());
        self.news.notify_waiters();
    }

    pub async fn call(&self, mut action: Action) -> Reply {
        if action.id.is_empty() {
            action.id = format!("{:x}-{}", self.epoch, self.next_id.fetch_add(1, Ordering::Relaxed));
        }
        let (sender, reply) = oneshot::channel();
        self.queue.lock().calls.insert(action.id.clone(), (action.line(), sender));
        self.send(&action);
        if let Ok(Ok(reply)) = timeout(ANSWER_TIME, reply).await {
            return reply;
        }
        self.queue.lock().calls.retain(|_, (_, caller)| !caller.is_closed());
        Reply::NoAnswer
    }

    pub fn answer(&self, id: &str, reply: Reply) {
        if let Some((_, caller)) = self.queue.lock().calls.remove(id) {
            _ = caller.send(reply);
        }
    }

    /// The plugin drops reports that it cannot deliver. Sending an action again is harmless, and gets its answer again.
    pub fn repeat_unanswered(&self) {
        let mut queue = self.queue.lock();
        queue.calls.retain(|_, (_, caller)| !caller.is_closed());
        let lines: Vec<_> = queue.calls.values().map(|(line, _)| line.clone()).collect();
        for line in lines {
            if !queue.lines.contains(&line) {
                queue.push(line);
            }
        }
        self.news.notify_waiters();
    }

    /// The actions after `cursor`, as soon as there are any, and the cursor for the next request.
    pub async fn fetch(&self, cursor: &str) -> (String, String) {
        let news = pin!(self.news.notified());
        let seen = cursor.strip_prefix(&format!("{:x}-", self.epoch)).and_then(|count| count.parse::<usize>().ok());
        let is_empty = {
            let mut queue = self.queue.lock();
            let count = seen.unwrap_or(0).saturating_sub(queue.fetched).min(queue.lines.len());
            queue.lines.drain(..count);
            queue.fetched += count;
            queue.lines.is_empty()
        };
        if is_empty {
            _ = timeout(POLL_TIME, news).await;
        }
        let queue = self.queue.lock();
        let cursor = format!("{:x}-{}", self.epoch, queue.fetched + queue.lines.len());
        (queue.lines.iter().map(String::as_str).collect(), cursor)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_action_is_given_again_until_the_cursor_has_passed_it_and_its_words_stay_words() {
        let link = Link::new();
        let (_, cursor) = link.fetch("a-cursor-of-another-gateway").await;
        let text = "one two\nkick + 100% ü";
        link.send(&Action::new("tell").with(text));

        let (lines, next) = link.fetch(&cursor).await;
        assert_eq!(words_of(lines.trim_end()), ["tell", "", "", "", text]);
        assert_eq!(link.fetch(&cursor).await, (lines, next.clone()), "the answer was lost");
        link.send(&Action::new("describe"));
        assert_eq!(link.fetch(&next).await.0, "describe   \n");
    }
}
