//! The settings of the commands.

use std::collections::BTreeSet;
use std::time::Duration;

use wayhold_document::{Document, DocumentError, Value};
use wayhold_world::Message;

use super::names::check_name;
use super::{CommandNames, Texts};
use crate::bson_util::read_file;
use crate::folder::keys::{object_in, read_in, spelling};
use crate::folder::{FileError, ServerFolder, parse_settings};

/// The longest warm-up, cool-down or wait for an answer, in seconds: a year.
const MAX_SECONDS: f64 = 365.0 * 24.0 * 3600.0;

/// How the teleport commands behave. In `config.json` it is the `Wayhold` block, with the keys named here.
#[derive(Debug, Clone, PartialEq)]
pub struct CommandSettings {
    /// `MaxHomes`: how many homes a player can set. 3.
    pub max_homes: usize,
    /// `WarmUpSeconds`: how long a player stands still before teleporting themselves. None.
    pub warm_up: Duration,
    /// `CoolDownSeconds`: how long after that until they can again. None.
    pub cool_down: Duration,
    /// `RequestSeconds`: how long a `/tpa` waits for its answer. 60.
    pub request_time: Duration,
    /// `RandomRadius`: how far from the spawn `/rtp` goes, in blocks. 1,000.
    pub random_radius: u32,
    /// `SafeLanding`: whether homes, warps and requests look for safe ground, which needs terrain. No.
    pub safe_landing: bool,
    /// `Texts`: other words for what players read. None.
    pub texts: Texts,
    /// `Names`: other names for commands. None.
    pub names: CommandNames,
    /// `Replace`: names that a stock server takes from the game or another plugin, in lower case. None.
    pub replace: BTreeSet<String>,
}

impl Default for CommandSettings {
    fn default() -> Self {
        Self {
            max_homes: 3,
            warm_up: Duration::ZERO,
            cool_down: Duration::ZERO,
            request_time: Duration::from_secs(60),
            random_radius: 1000,
            safe_landing: false,
            texts: Texts::default(),
            names: CommandNames::default(),
            replace: BTreeSet::new(),
        }
    }
}

impl CommandSettings {
    pub(super) fn read(folder: &ServerFolder) -> Result<Self, FileError> {
        let settings = Self::from_block(&folder.settings().commands).map_err(|error| error.inside("Wayhold"));
        settings.map_err(FileError::invalid(&folder.root().join("config.json")))
    }

    /// What is wrong with these settings in `config.json`, and in the file that the plugin has them in.
    #[doc(hidden)]
    pub fn problems_in(folder: &ServerFolder) -> Vec<FileError> {
        let path = folder.root().join("mods/Wayhold_Storage/commands.json");
        let of_plugin =
            read_file(&path).and_then(|file| Self::parse(&file.unwrap_or_default()).map_err(FileError::invalid(&path)));
        [Self::read(folder), of_plugin].into_iter().filter_map(Result::err).collect()
    }

    /// Reads a file that holds only these settings. An empty one gives the defaults.
    pub fn parse(file: &[u8]) -> Result<Self, DocumentError> {
        if file.trim_ascii().is_empty() {
            return Ok(Self::default());
        }
        Self::from_block(&parse_settings(file.to_vec())?)
    }

    /// A message as players read it here: in the operator's words, or else in English with the commands' names.
    pub fn translate(&self, message: Message) -> Message {
        let english = self.names.in_text(message.template());
        self.texts.apply(message.reworded(english))
    }

    fn from_block(block: &Document) -> Result<Self, DocumentError> {
        let mut settings = Self::default();
        for (key, value) in block.iter() {
            spelling(block, key.trim())?;
            let wrong = |wanted| DocumentError::expected(key, wanted, Some(value));
            let inside = |error: DocumentError| error.inside(key);
            let count = || {
                value.as_i64().and_then(|count| u32::try_from(count).ok()).ok_or_else(|| wrong("a whole number from 0"))
            };
            let seconds = value.as_f64().filter(|seconds| (0.0..=MAX_SECONDS).contains(seconds));
            let time = || seconds.map(Duration::from_secs_f64).ok_or_else(|| wrong("seconds, from 0 to a year's"));
            match key.trim().to_lowercase().as_str() {
                "maxhomes" => settings.max_homes = count()? as usize,
                "warmupseconds" => settings.warm_up = time()?,
                "cooldownseconds" => settings.cool_down = time()?,
                "requestseconds" => settings.request_time = time()?,
                "randomradius" => settings.random_radius = count()?,
                "safelanding" => settings.safe_landing = value.as_bool().ok_or_else(|| wrong("true or false"))?,
                "texts" => {
                    settings.texts = Texts::from_document(&object_in(block, key.trim())?).map_err(inside)?;
                }
                "names" => {
                    settings.names = CommandNames::from_document(&object_in(block, key.trim())?).map_err(inside)?;
                }
                "replace" => {
                    for name in read_in(block, key.trim(), "a list of names", Value::as_array)?.unwrap_or_default() {
                        let name = name.as_str().ok_or_else(|| wrong("a list of names"))?;
                        settings.replace.insert(check_name(name).map_err(|why| DocumentError::field(key, why))?);
                    }
                }
                _ => {
                    let known = "MaxHomes, WarmUpSeconds, CoolDownSeconds, RequestSeconds, RandomRadius, SafeLanding, \
                        Texts, Names and Replace";
                    return Err(DocumentError::field(key, format!("there is no such setting; there are {known}")));
                }
            }
        }
        Ok(settings)
    }
}
