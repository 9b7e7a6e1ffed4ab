//! A stock server's settings for the commands, its own warps, and the names that it registers.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use wayhold::commands::{CommandSettings, Commands};

use crate::gateway::link::Action;
use crate::gateway::servers::StockServer;

const SETTINGS_FILE: &str = "commands.json";
const WARPS_FILE: &str = "warps.json";

/// An editor or an upload empties the file before it fills it. So it counts as empty or gone only after this long.
const EMPTY_FILE_WAIT: Duration = Duration::from_secs(3);

pub(super) struct Setup {
    /// The commands that get a name of their own where that is free. The others are only below `/wayhold`.
    for_players: BTreeSet<String>,
    /// What the file said when it could last be read.
    settings: CommandSettings,
    /// How often the file has been reported.
    reports: u64,
    /// Why it cannot be read now.
    pub problem: Option<String>,
    /// The names of the game's and other plugins' commands, in lower case. `None` until they are reported.
    taken: Option<BTreeSet<String>>,
}

impl Setup {
    pub fn new(for_players: BTreeSet<String>) -> Self {
        Self { for_players, settings: CommandSettings::default(), reports: 0, problem: None, taken: None }
    }

    fn is_left_to_its_owner(&self, name: &str) -> bool {
        self.taken.as_ref().is_some_and(|taken| taken.contains(name)) && !self.settings.replace.contains(name)
    }

    /// The names that players' commands would have, and that somebody else keeps.
    pub fn names_left_to_others(&self) -> Vec<&str> {
        let names = self.for_players.iter().filter_map(|command| self.settings.names.name_of(command));
        names.filter(|name| self.is_left_to_its_owner(name)).collect()
    }

    /// The file's settings, with each command that has no name on this server only below `/wayhold`.
    pub fn settings_for(&self, commands: &Commands) -> CommandSettings {
        let mut settings = self.settings.clone();
        for command in commands.names() {
            let is_taken = self.settings.names.name_of(&command).is_some_and(|name| self.is_left_to_its_owner(name));
            if is_taken || !self.for_players.contains(&command) {
                settings.names.withdraw(&command);
            }
        }
        settings
    }
}

impl StockServer {
    /// `content` is the file in Base64, empty if there is none, and `!` if the plugin cannot read it.
    pub async fn take_file(self: &Arc<Self>, name: &str, content: &str) {
        let bytes = BASE64_STANDARD.decode(content);
        let file = bytes.as_deref().map_err(|_| "it cannot be opened, or is larger than 4 MiB");
        match name {
            SETTINGS_FILE => self.take_settings_file(file),
            WARPS_FILE => {
                self.warps.report(file);
                if let Err(error) = self.warps.publish(self.run.name()).await {
                    self.plugin.log(format!("The operator's tools do not know this server's newest warps: {error}"));
                }
            }
            _ => {}
        }
    }

    fn take_settings_file(self: &Arc<Self>, file: Result<&[u8], &str>) {
        let mut setup = self.chat.setup.lock();
        setup.reports += 1;
        if !file.is_ok_and(<[u8]>::is_empty) {
            return self.take_settings(&mut setup, file);
        }
        let server = self.clone();
        let report = setup.reports;
        tokio::spawn(async move {
            tokio::time::sleep(EMPTY_FILE_WAIT).await;
            let mut setup = server.chat.setup.lock();
            if setup.reports == report {
                server.take_settings(&mut setup, Ok(&[]));
            }
        });
    }

    fn take_settings(&self, setup: &mut Setup, file: Result<&[u8], &str>) {
        let parse = |file| CommandSettings::parse(file).map_err(|error| error.to_string());
        match file.map_err(str::to_owned).and_then(parse) {
            Ok(settings) => {
                if setup.taken.is_some() && (settings != setup.settings || setup.problem.is_some()) {
                    self.plugin.log(format!("{SETTINGS_FILE} is in use."));
                }
                setup.settings = settings;
                setup.problem = None;
                self.apply(setup);
            }
            Err(problem) => {
                let problem = format!("{SETTINGS_FILE} is not used until this is mended: {problem}");
                self.plugin.log(problem.as_str());
                setup.problem = Some(problem);
            }
        }
    }

    /// `taken` are the names of the game's and other plugins' commands. They are reported after the settings.
    pub fn take_command_names(&self, taken: &[String]) {
        let mut setup = self.chat.setup.lock();
        setup.taken = Some(taken.iter().map(|name| name.to_lowercase()).collect());
        self.apply(&setup);
    }

    fn apply(&self, setup: &Setup) {
        let settings = setup.settings_for(&self.chat.commands);
        if setup.taken.is_some() {
            let mut register = Action::new("register");
            for name in setup.for_players.iter().filter_map(|command| settings.names.name_of(command)) {
                register = register.with(name);
            }
            self.plugin.link.send(&register);
        }
        *self.plugin.texts.write() = settings.texts.clone();
        self.chat.commands.set_settings(settings);
    }
}
