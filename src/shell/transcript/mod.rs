//! `hive --test`: checks transcripts, in parallel, each against an empty warehouse.

mod compare;
mod file;
mod junit;
pub mod play;

use std::fs::{self, File};
use std::io::Write;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use parking_lot::Mutex;

use self::compare::Comparison;
use self::file::{Step, Transcript};
use super::flags::Flags;
use super::runner::read_script;
use super::terminal;

/// Holds a transcript's data, which may also end in `.txt`.
const DATA_FOLDER: &str = "files";

struct Verdict {
    path: PathBuf,
    statements: usize,
    failures: Vec<String>,
    time: Duration,
}

impl Verdict {
    fn passed(&self) -> bool {
        self.failures.is_empty()
    }
}

/// Whether every transcript passed.
pub fn test(flags: &Flags) -> Result<bool> {
    let mut paths = Vec::new();
    for path in &flags.test {
        find(path, &mut paths).with_context(|| format!("cannot read {}", path.display()))?;
    }
    ensure!(!paths.is_empty(), "found no transcript (*.txt)");

    let (queue, verdicts) = (Mutex::new(paths.into_iter()), Mutex::new(Vec::new()));
    // Twice the cores, since a commit mostly waits for the disk.
    let workers = 2 * thread::available_parallelism().map_or(1, NonZero::get);
    thread::scope(|scope| {
        for _ in 0..workers {
            scope.spawn(|| {
                for path in std::iter::from_fn(|| queue.lock().next()) {
                    let verdict = judge(path, flags);
                    verdicts.lock().push(verdict);
                }
            });
        }
    });
    let verdicts = verdicts.into_inner().into_iter().sorted_by(|a, b| a.path.cmp(&b.path)).collect_vec();

    if let Some(path) = &flags.junit {
        let report = File::create(path).and_then(|mut file| junit::write(&verdicts, &mut file));
        report.with_context(|| format!("cannot write {}", path.display()))?;
    }
    let failed = verdicts.iter().filter(|verdict| !verdict.passed()).count();
    let statements: usize = verdicts.iter().map(|verdict| verdict.statements).sum();
    let failures = verdicts.iter().flat_map(|verdict| &verdict.failures).join("");
    writeln!(
        terminal::stdout(),
        "{failures}{} passed, {failed} failed ({statements} statements)",
        verdicts.len() - failed
    )?;
    Ok(failed == 0)
}

fn find(path: &Path, found: &mut Vec<PathBuf>) -> Result<()> {
    if !fs::metadata(path)?.is_dir() {
        found.push(path.to_owned());
        return Ok(());
    }
    for entry in fs::read_dir(path)? {
        let path = entry?.path();
        if if path.is_dir() { !path.ends_with(DATA_FOLDER) } else { path.extension().is_some_and(|end| end == "txt") } {
            find(&path, found)?;
        }
    }
    Ok(())
}

fn judge(path: PathBuf, flags: &Flags) -> Verdict {
    let start = Instant::now();
    let (statements, failures) =
        check(&path, flags).unwrap_or_else(|error| (0, vec![format!("{}: {error:#}\n", path.display())]));
    Verdict { path, statements, failures, time: start.elapsed() }
}

/// The number of statements, and a diff for each that printed something else.
fn check(path: &Path, flags: &Flags) -> Result<(usize, Vec<String>)> {
    let mut transcript = Transcript::parse(&read_script(path)?);
    let statements = transcript.steps.len();
    ensure!(statements > 0, "no line begins with 'hive> '");
    let mut failures = Vec::new();
    let mut updated = false;
    for (step, outcome) in transcript.steps.iter_mut().zip(play::in_child(path, statements, flags)?) {
        let comparison = Comparison::new(&step.statement, &step.expected, outcome);
        if comparison.holds() {
            continue;
        }
        if flags.update && !step.is_fixed() {
            step.expected = comparison.into_expected();
            updated = true;
        } else {
            failures.push(diff(path, step, &comparison));
        }
    }
    if updated {
        let mut draft = tempfile::NamedTempFile::new_in(path.with_file_name("."))?;
        draft.as_file().set_permissions(fs::metadata(path)?.permissions())?;
        draft.write_all(transcript.to_string().as_bytes())?;
        draft.persist(path)?;
    }
    Ok((statements, failures))
}

fn diff(path: &Path, step: &Step, comparison: &Comparison) -> String {
    let [expected, actual] = [&comparison.expected, &comparison.actual]
        .map(|lines| lines.iter().flat_map(|line| [line, "\n"]).collect::<String>());
    let diff = similar::TextDiff::from_lines(&expected, &actual);
    format!(
        "{}:{}: {}\n{}\n",
        path.display(),
        step.line,
        step.statement,
        diff.unified_diff().header("expected", "printed")
    )
}
