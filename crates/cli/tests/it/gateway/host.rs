//! Builds the plugin, and drives the stand-in host in `plugin/host`. Its `Host.java` lists the steps.

use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, LazyLock, mpsc};
use std::time::Duration;

use tempfile::TempDir;
use uuid::Uuid;
use wayhold::Document;
use wayhold_testbed::{files_in, locate};

use super::process::Gateway;
use crate::binary::wait_until;

pub const EARLY: &str = "early";
pub const LATER: &str = "later";
pub const DATA_FOLDER: &str = "mods/Wayhold_Storage";

pub const JAR: &str = "mods/wayhold-plugin.jar";

/// For steps that are about no player.
pub const SERVER: Uuid = Uuid::nil();

pub fn plugin_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../plugin")
}

/// Holds a jar with no gateway inside, and the classes of each build of the host.
pub static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let plugin = plugin_folder();
    let (sources, mut hasher) = (files_in(&plugin), DefaultHasher::new());
    (&sources, locate::program("javac")).hash(&mut hasher);
    let built = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("plugin-{:016x}", hasher.finish()));
    if !built.exists() {
        let draft = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
        run(Command::new("sh").arg(plugin.join("build.sh")).arg(draft.path().join("wayhold-plugin.jar")).arg("none"));
        for build in [EARLY, LATER] {
            let is_wanted = |path: &&PathBuf| ["common", build].iter().any(|it| path.starts_with(format!("host/{it}")));
            // The host's own classes take the place of the declarations, except of those that do nothing.
            let mut javac = jdk("javac");
            javac.current_dir(&plugin).args(["-Xlint:all", "-Werror", "-sourcepath", "api", "-d"]);
            run(javac.arg(draft.path().join(build)).args(sources.keys().filter(is_wanted)));
        }
        // Another test process may have been first.
        let _ = fs::rename(draft.path(), &built);
    }
    built
});

pub fn jdk(program: &str) -> Command {
    Command::new(locate::program(program).unwrap())
}

pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

pub struct Host {
    pub folder: Arc<TempDir>,
    build: &'static str,
    pub process: Child,
    answers: mpsc::Receiver<String>,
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
        fs::create_dir(folder.path().join("mods")).unwrap();
        fs::copy(BUILT.join("wayhold-plugin.jar"), folder.path().join(JAR)).unwrap();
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
        let mut java = jdk("java");
        java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-cp"]).arg(BUILT.join(build));
        java.arg("standin.Host").current_dir(folder.path()).env_clear().envs(environment.iter().copied());
        java.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(File::create(folder.path().join("log")).unwrap());
        let (mut process, (sender, answers)) = (java.spawn().unwrap(), mpsc::channel());
        let output = BufReader::new(process.stdout.take().unwrap());
        std::thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { folder, build, process, answers }
    }

    pub fn configure(&self, settings: impl AsRef<[u8]>) {
        self.write(&format!("{DATA_FOLDER}/wayhold.properties"), settings);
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
        writeln!(self.process.stdin.as_mut().unwrap(), "{player} {steps}").unwrap();
    }

    pub fn has_answered(&self) -> bool {
        self.answers.try_recv().is_ok()
    }

    pub fn answer(&self) -> Result<String, String> {
        let line = self.answers.recv_timeout(Duration::from_secs(90)).expect("an answer from the host");
        line.strip_prefix("ok ").map(str::to_owned).ok_or(line)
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
