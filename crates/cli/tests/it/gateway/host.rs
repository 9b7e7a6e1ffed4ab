//! Drives the stand-in host in `plugin/host` one step at a time. Its `Host.java` lists the steps.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::fs;
use std::path::PathBuf;
use std::process::Child;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use tempfile::TempDir;
use uuid::Uuid;
use wayhold::Document;
use wayhold_testbed::standin::{self, Answer, Driver};
pub use wayhold_testbed::standin::{BUILT, DATA_FOLDER, EARLY, JAR, LATER, jdk, run};

use super::process::Gateway;
use crate::binary::wait_until;

/// For steps that are about no player.
pub const SERVER: Uuid = Uuid::nil();

pub struct Host {
    pub folder: Arc<TempDir>,
    build: &'static str,
    pub process: Child,
    driver: Driver,
    /// One for each line that is begun, oldest first.
    answers: RefCell<VecDeque<mpsc::Receiver<Answer>>>,
}

impl Host {
    /// A started server of the early builds, called `name`.
    pub fn start(gateway: &Gateway, name: &str) -> Self {
        Self::of_build(EARLY, gateway, name)
    }

    pub fn of_build(build: &'static str, gateway: &Gateway, name: &str) -> Self {
        Self::launch(build, &[]).started(gateway, name)
    }

    pub fn started(mut self, gateway: &Gateway, name: &str) -> Self {
        let token = gateway.plugin_token();
        self.configure(format!("gateway={}\ntoken={token}\nname={name}\naddress={name}.example\n", gateway.address));
        self.does(SERVER, "start");
        self
    }

    /// A server whose plugin is not started yet.
    pub fn launch(build: &'static str, environment: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        standin::install(folder.path());
        Self::launch_in(Arc::new(folder), build, environment)
    }

    /// Kills the server if it still runs, and starts another in the same folder.
    pub fn restart(&mut self) {
        self.kill();
        *self = Self::launch_in(self.folder.clone(), self.build, &[]);
        self.does(SERVER, "start");
    }

    /// Lets `play` happen on this server's folder with no plugin, as after a game update, and then restarts with it.
    pub fn without_the_plugin(&mut self, play: impl FnOnce(&mut Self)) {
        self.does(SERVER, "shutdown");
        fs::rename(self.path(JAR), self.path("disabled.jar")).unwrap();
        self.restart();
        play(self);
        self.does(SERVER, "shutdown");
        fs::rename(self.path("disabled.jar"), self.path(JAR)).unwrap();
        self.restart();
    }

    /// The server's exit code, unless a signal killed it.
    #[track_caller]
    pub fn await_exit(&mut self) -> Option<i32> {
        wait_until("the server exits", || self.process.try_wait().unwrap().is_some());
        self.process.wait().unwrap().code()
    }

    pub fn kill(&mut self) {
        let _ = (self.process.kill(), self.process.wait());
    }

    fn launch_in(folder: Arc<TempDir>, build: &'static str, environment: &[(&str, &str)]) -> Self {
        let mut java = standin::command(folder.path(), build);
        java.envs(environment.iter().copied());
        let (process, driver) = Driver::launch(java, |_| {});
        Self { folder, build, process, driver, answers: RefCell::default() }
    }

    pub fn configure(&self, settings: impl AsRef<[u8]>) {
        standin::configure(self.folder.path(), settings);
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join(path)
    }

    /// Where the game looks for a player.
    pub fn file_of(&self, player: Uuid) -> PathBuf {
        self.path(&format!("universe/players/{player}.json"))
    }

    /// The last save that the game made of a player, laid out as the real game would.
    pub fn last_save(&mut self, player: Uuid) -> Vec<u8> {
        self.does(player, "write-last-save:last-save.json");
        Document::parse(fs::read(self.path("last-save.json")).unwrap()).unwrap().to_json().into()
    }

    /// Logs in as soon as the server takes logins, and gives the player's coins.
    #[track_caller]
    pub fn awaits_login(&mut self, player: Uuid) -> String {
        wait_until("the player can log in", || self.tries(player, "login").is_ok());
        self.does(player, "coins")
    }

    /// Their world and position, such as `hub 1 64 -2.5`.
    pub fn place_of(&mut self, player: Uuid) -> String {
        let answer = self.does(player, "where");
        answer.split(' ').take(4).map(|word| word.trim_end_matches(".0")).collect::<Vec<_>>().join(" ")
    }

    pub fn write(&self, path: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap()
    }

    /// Does not wait for the [`answer`](Self::answer).
    pub fn begins(&mut self, player: Uuid, steps: &str) {
        let (sender, answer) = mpsc::channel();
        self.driver.in_turn(&player.to_string(), steps, move |answer| drop(sender.send(answer)));
        self.answers.get_mut().push_back(answer);
    }

    pub fn has_answered(&self) -> bool {
        self.answers.borrow_mut().pop_front_if(|answer| answer.try_recv().is_ok()).is_some()
    }

    pub fn answer(&self) -> Result<String, String> {
        let answer = self.answers.borrow_mut().pop_front().expect("a step was begun");
        answer.recv_timeout(Duration::from_secs(90)).expect("an answer from the host")
    }

    pub fn tries(&mut self, player: Uuid, steps: &str) -> Result<String, String> {
        self.begins(player, steps);
        self.answer()
    }

    /// The result of the last step.
    #[track_caller]
    pub fn does(&mut self, player: Uuid, steps: &str) -> String {
        self.tries(player, steps).expect(steps)
    }

    #[track_caller]
    pub fn fails(&mut self, player: Uuid, steps: &str, saying: &str) {
        let failure = self.tries(player, steps).expect_err(steps);
        assert!(failure.contains(saying), "{failure}");
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("A host's log:\n{}", self.log());
        }
    }
}
