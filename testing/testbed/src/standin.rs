//! Builds the plugin, and runs it in the stand-in for a stock server. `plugin/host/common/standin/Host.java` lists the steps.

use std::collections::HashMap;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, LazyLock, Mutex};

use crate::{files_in, locate};

/// The game's API as its first builds had it.
pub const EARLY: &str = "early";
/// The game's API as the newest builds that can be read have it.
pub const LATER: &str = "later";
/// The plugin's folder, below a server's.
pub const DATA_FOLDER: &str = "mods/Wayhold_Storage";
/// Where a server looks for the plugin.
pub const JAR: &str = "mods/wayhold-plugin.jar";

/// Holds `wayhold-plugin.jar`, with no gateway inside, and the classes of each build of the stand-in.
pub static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let plugin = plugin_folder();
    let sources = files_in(&plugin);
    let mut hasher = DefaultHasher::new();
    (&sources, locate::program("javac")).hash(&mut hasher);
    let cache =
        std::env::var_os("CARGO_TARGET_DIR").map_or_else(|| plugin.join("../target"), PathBuf::from).join("tmp");
    fs::create_dir_all(&cache).expect("a writable project");
    let cache = cache.canonicalize().expect("it was just made");
    let built = cache.join(format!("plugin-{:016x}", hasher.finish()));
    if !built.exists() {
        let draft = tempfile::tempdir_in(&cache).expect("a writable project");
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

fn plugin_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../plugin")
}

/// Writes a jar with `program` inside, as its gateway for this machine.
pub fn build_whole_jar(jar: &Path, program: &str) {
    let system = std::env::consts::OS.replace("macos", "mac");
    let program = format!("{system}-{}={program}", std::env::consts::ARCH);
    run(Command::new("sh").arg(plugin_folder().join("build.sh")).arg(jar).arg(program));
}

/// Gives a server's folder the plugin, with no gateway inside.
pub fn install(folder: &Path) {
    fs::create_dir_all(folder.join(DATA_FOLDER).parent().expect("it is in `mods`")).expect("a writable folder");
    fs::copy(BUILT.join("wayhold-plugin.jar"), folder.join(JAR)).expect("a writable folder");
}

/// Writes the plugin's settings in a server's folder.
pub fn configure(folder: &Path, settings: impl AsRef<[u8]>) {
    fs::create_dir_all(folder.join(DATA_FOLDER)).expect("a writable folder");
    fs::write(folder.join(DATA_FOLDER).join("wayhold.properties"), settings).expect("a writable folder");
}

/// One of the JDK's programs.
pub fn jdk(program: &str) -> Command {
    Command::new(locate::program(program).expect("a JDK on the PATH"))
}

/// The output of a command that must succeed.
pub fn run(command: &mut Command) -> String {
    let output = command.output().expect("the program starts");
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// A port on loopback. Outgoing connections use higher ones, so it is still free after its listener is killed.
pub fn free_port() -> u16 {
    let mut ports = std::iter::repeat_with(|| fastrand::u16(10_000..32_000));
    ports.find(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok()).expect("the ports have no end")
}

/// The command for a stand-in in `folder`, which logs to the file `log` there. It starts quickly, and is not tuned.
pub fn command(folder: &Path, build: &str) -> Command {
    command_with(folder, build, &["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"])
}

/// As [`command`], with these options for Java.
pub fn command_with(folder: &Path, build: &str, options: &[&str]) -> Command {
    let mut java = jdk("java");
    java.args(options).args(["-XX:-UsePerfData", "-cp"]).arg(BUILT.join(build)).arg("standin.Host");
    java.current_dir(folder).env_clear().stderr(File::create(folder.join("log")).expect("a writable folder"));
    java
}

/// The result of the last step, or the line that says why a step failed.
pub type Answer = Result<String, String>;

/// By tag. `None` once the stand-in has ended.
type Callers = Mutex<Option<HashMap<u64, Box<dyn FnOnce(Answer) + Send>>>>;

/// Gives a stand-in its steps. A stand-in that ends answers nothing more: whoever waits for it is dropped.
pub struct Driver {
    input: Mutex<ChildStdin>,
    callers: Arc<Callers>,
    tags: AtomicU64,
}

impl Driver {
    /// Starts a [`command`]. `hear` gets each line of news, on the thread that also passes the answers on.
    pub fn launch(mut command: Command, mut hear: impl FnMut(&str) + Send + 'static) -> (Child, Self) {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("Java starts");
        let mut output = BufReader::new(process.stdout.take().expect("piped"));
        let callers: Arc<Callers> = Arc::new(Mutex::new(Some(HashMap::new())));
        let waiting = callers.clone();
        std::thread::spawn(move || {
            let mut line = String::new();
            // A kill can cut the last line short.
            while output.read_line(&mut line).is_ok() && line.pop() == Some('\n') {
                match line.split_once(' ') {
                    Some(("news", news)) => hear(news),
                    Some((tag, answer)) => pass_on(&waiting, tag, answer),
                    None => {}
                }
                line.clear();
            }
            *waiting.lock().expect("no caller panics") = None;
        });
        let input = Mutex::new(process.stdin.take().expect("piped"));
        (process, Self { input, callers, tags: 0.into() })
    }

    /// Has a client take steps. No later line is begun until they are done.
    pub fn in_turn(&self, client: &str, steps: &str, then: impl FnOnce(Answer) + Send + 'static) {
        self.send("", client, steps, Box::new(then));
    }

    /// Has a client take steps on a thread of their own.
    pub fn meanwhile(&self, client: &str, steps: &str, then: impl FnOnce(Answer) + Send + 'static) {
        self.send("&", client, steps, Box::new(then));
    }

    fn send(&self, mode: &str, client: &str, steps: &str, then: Box<dyn FnOnce(Answer) + Send>) {
        let tag = self.tags.fetch_add(1, Ordering::Relaxed);
        if let Some(callers) = &mut *self.callers.lock().expect("no caller panics") {
            callers.insert(tag, then);
        }
        let line = format!("{tag}{mode} {client} {steps}\n");
        // It fails only if the stand-in has ended.
        _ = self.input.lock().expect("writing does not panic").write_all(line.as_bytes());
    }
}

fn pass_on(callers: &Callers, tag: &str, answer: &str) {
    let Ok(tag) = tag.trim_end_matches('&').parse() else { return };
    let caller = callers.lock().expect("no caller panics").as_mut().and_then(|callers| callers.remove(&tag));
    if let Some(caller) = caller {
        caller(answer.strip_prefix("ok ").map(str::to_owned).ok_or_else(|| answer.to_owned()));
    }
}
