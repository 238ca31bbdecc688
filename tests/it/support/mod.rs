pub mod agent;
pub mod listener;
pub mod plant;
pub mod real;
pub mod reference;
pub mod terminal;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use serde_json::Value;

pub static RUNTIME: LazyLock<tokio::runtime::Runtime> =
    LazyLock::new(|| tokio::runtime::Runtime::new().unwrap());
pub const BINARY: &str = env!("CARGO_BIN_EXE_mcp-assay");

pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

pub fn peer() -> String {
    let peer = Path::new(BINARY)
        .with_file_name("examples")
        .join("test-peer");
    assert!(peer.exists(), "run `cargo build --examples` first");
    peer.to_str().unwrap().into()
}

/// A home, data directory and working directory of its own.
pub struct User(pub tempfile::TempDir);

pub struct Ran {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl User {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn environment(&self) -> [(&'static str, PathBuf); 3] {
        [
            ("PATH", std::env::var_os("PATH").unwrap().into()),
            ("HOME", self.path("")),
            ("MCP_ASSAY_DATA_DIR", self.path("data")),
        ]
    }

    pub fn command(&self, args: &[impl AsRef<str>]) -> Command {
        let mut command = Command::new(BINARY);
        command
            .args(args.iter().map(AsRef::as_ref))
            .env_clear()
            .envs(self.environment())
            .current_dir(self.path(""))
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, args: &[impl AsRef<str>]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    /// Runs `audit --format json` with a line of further arguments.
    pub fn audit(&self, line: &str) -> Ran {
        self.line(&format!("audit --format json {line}"))
    }

    pub fn line(&self, line: &str) -> Ran {
        self.run(&shlex::split(line).unwrap())
    }

    /// The command for a line, under limits that a shell sets first.
    pub fn command_under(&self, limits: &str, line: &str) -> Command {
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("{limits}; exec \"$0\" {line}"), BINARY]);
        shell
            .env_clear()
            .envs(self.environment())
            .current_dir(self.path(""))
            .stdin(Stdio::null());
        shell
    }

    pub fn limited(&self, limits: &str, line: &str) -> Ran {
        Ran::of(&mut self.command_under(limits, line))
    }

    pub fn files(&self, folder: &str) -> Vec<PathBuf> {
        files_under(self.path(folder))
    }
}

pub fn files_under(folder: PathBuf) -> Vec<PathBuf> {
    let (mut found, mut pending) = (Vec::new(), vec![folder]);
    while let Some(path) = pending.pop() {
        match path.read_dir() {
            Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => found.extend(path.exists().then_some(path)),
        }
    }
    found.sort();
    found
}

impl Ran {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        Self {
            code: output.status.code().unwrap(),
            out: String::from_utf8(output.stdout).unwrap(),
            err: String::from_utf8(output.stderr).unwrap(),
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out)
            .unwrap_or_else(|_| panic!("exit {}: {}{}", self.code, self.out, self.err))
    }
}

pub fn audit(line: &str) -> Value {
    User::new().audit(&format!("--no-save {line}")).json()
}

pub fn findings(report: &Value) -> &[Value] {
    report["messages"].as_array().unwrap()
}

pub fn codes(report: &Value) -> BTreeSet<&str> {
    findings(report)
        .iter()
        .map(|finding| finding["code"].as_str().unwrap())
        .collect()
}

/// The codes of errors and warnings, sorted and joined by spaces.
pub fn faults(report: &Value) -> String {
    let grave = findings(report)
        .iter()
        .filter(|finding| finding["severity"] != "INFO");
    grave
        .map(|finding| finding["code"].as_str().unwrap())
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect::<Vec<_>>()
        .join(" ")
}

pub fn message<'r>(report: &'r Value, code: &str) -> &'r str {
    let found = findings(report)
        .iter()
        .find(|finding| finding["code"] == code);
    found.unwrap_or_else(|| panic!("no {code} in {:#}", report["messages"]))["message"]
        .as_str()
        .unwrap()
}

/// A port that nothing listens on. It lies below those that the system hands out, so no other test
/// is given it.
pub fn free_port() -> u16 {
    static TURN: AtomicU32 = AtomicU32::new(0);
    let next = || {
        20_000 + ((std::process::id() * 100 + TURN.fetch_add(1, Ordering::Relaxed)) % 10_000) as u16
    };
    std::iter::repeat_with(next)
        .find(|port| std::net::TcpListener::bind(("127.0.0.1", *port)).is_ok())
        .unwrap()
}

/// Waits for something that must come. The limit is only there to fail a test that hangs.
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(
            started.elapsed() < Duration::from_secs(60),
            "gave up waiting for {what}"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A fact about a process: its `key` in `/proc` or, where there is none, its `column` in `ps`.
pub fn process_fact(pid: u32, key: &str, column: &str) -> Option<String> {
    let text = if Path::new("/proc/self/status").exists() {
        let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
        status
            .lines()
            .find_map(|line| line.strip_prefix(key)?.strip_prefix(':'))?
            .to_owned()
    } else {
        let listed = Command::new("ps")
            .args(["-o", &format!("{column}="), "-p", &pid.to_string()])
            .output()
            .ok()?;
        String::from_utf8(listed.stdout).ok()?
    };
    text.split_whitespace().next().map(str::to_owned)
}

/// A process that exists is alive unless it is known to be a zombie, so a check for orphans never
/// passes blindly.
pub fn is_alive(pid: &str) -> bool {
    let pid: u32 = pid.trim().parse().unwrap();
    let is_zombie =
        process_fact(pid, "State", "stat").is_some_and(|state| state.starts_with(['Z', 'X']));
    !is_zombie
        && test_kill_process(Pid::from_raw(pid.try_into().unwrap()).unwrap()) != Err(Errno::SRCH)
}

pub fn signal(name: &str, pid: u32) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{name} {pid}")])
            .status()
            .unwrap()
            .success()
    );
}

pub fn pointers(value: &Value, at: String, found: &mut Vec<String>) {
    value
        .as_array()
        .into_iter()
        .flatten()
        .enumerate()
        .for_each(|(index, item)| pointers(item, format!("{at}/{index}"), found));
    value
        .as_object()
        .into_iter()
        .flatten()
        .for_each(|(key, member)| {
            pointers(member, format!("{at}/{}", key.replace('/', "~1")), found)
        });
    found.push(at);
}
