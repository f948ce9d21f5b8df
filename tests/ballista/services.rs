//! A scheduler and its executors, as processes on loopback.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::Arc;

use parking_lot::Mutex;

use crate::support::Sandbox;

pub const SECRET: &str = "correct-horse-battery-staple";

/// Killed when it is dropped.
pub struct Service {
    pub process: Child,
    pub address: String,
    /// What it has printed since it began to listen.
    pub log: Arc<Mutex<String>>,
}

impl Service {
    /// Returns once it listens.
    pub fn start(sandbox: &Sandbox, name: &str, settings: &[String]) -> Self {
        let mut command = sandbox.hive();
        command.args(["--service", name, "--bind", "127.0.0.1:0"]).env("TMPDIR", sandbox.path(""));
        // An executor needs neither the client's home nor its time zone.
        command.env("HIVESH_HOME", sandbox.path("unused")).env("TZ", "Asia/Tokyo");
        command.args(settings.iter().map(|setting| format!("--hiveconf={setting}")));
        let mut process = command.stderr(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(process.stderr.take().unwrap()).lines().map_while(Result::ok);
        let greeting = lines.next().unwrap();
        let (_, rest) = greeting.split_once("listening on ").unwrap_or_else(|| panic!("{greeting}"));
        let log = Arc::new(Mutex::new(String::new()));
        let kept = Arc::clone(&log);
        std::thread::spawn(move || lines.for_each(|line| *kept.lock() += &format!("{line}\n")));
        Self { process, address: rest.split(',').next().unwrap().to_owned(), log }
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}

pub struct Cluster {
    pub executors: Vec<Service>,
    pub scheduler: Service,
    pub sandbox: Sandbox,
    /// What points a session or an executor at the cluster.
    pub settings: Vec<String>,
}

impl Cluster {
    pub fn start(executors: usize) -> Self {
        Self::with_timeout(executors, "10min")
    }

    /// The scheduler gives up on an executor that is silent for `timeout`.
    pub fn with_timeout(executors: usize, timeout: &str) -> Self {
        let sandbox = Sandbox::new();
        let secret = format!("hivesh.ballista.secret.file={}", sandbox.write("secret", SECRET).display());
        let own = [secret.clone(), format!("hivesh.ballista.timeout={timeout}")];
        let scheduler = Service::start(&sandbox, "scheduler", &own);
        let settings = vec![
            format!("hivesh.ballista.scheduler={}", scheduler.address),
            secret,
            "hivesh.ballista.timeout=2min".to_owned(),
        ];
        let own = [&settings[..], &["hivesh.threads=1".to_owned()]].concat();
        let executors = (0..executors).map(|_| Service::start(&sandbox, "executor", &own)).collect();
        Self { executors, scheduler, sandbox, settings }
    }

    /// The script, made to run on the cluster in as many tasks as it allows.
    pub fn script(&self, statements: &str) -> String {
        let settings: String = self.settings.iter().map(|setting| format!("set {setting};\n")).collect();
        format!("{settings}set hivesh.ballista.task.size=1;\n{statements}")
    }

    #[track_caller]
    pub fn ok(&self, statements: &str) -> String {
        self.sandbox.ok(&self.script(statements))
    }

    #[track_caller]
    pub fn fails(&self, statements: &str) -> String {
        self.sandbox.fails(&self.script(statements))
    }

    /// Makes the table `t`, whose `id` counts from 0 to 999 through five files.
    pub fn with_table(self) -> Self {
        for file in 0..5 {
            let line = |id: u32| format!("{id},{},a name that is long {},{}.5\n", id % 7, id % 13, id * 31 % 100);
            self.sandbox.write(format!("t/{file}"), (file * 200..file * 200 + 200).map(line).collect::<String>());
        }
        self.sandbox.ok(&format!(
            "create external table t (id int, k int, name string, x double)
             row format delimited fields terminated by ',' location 'file://{}'",
            self.sandbox.path("t").display()
        ));
        self
    }
}
