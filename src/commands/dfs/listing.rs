//! `-ls`, `-find`, `-du`, `-count`, `-stat` and `-test`.

use std::cmp::Reverse;
use std::io::Write;
use std::time::SystemTime;

use chrono::{DateTime, Local, Utc};
use globset::{GlobBuilder, GlobMatcher};

use super::shell::{Item, Shell, Side};
use super::syntax::Arguments;
use super::{FAILED, permissions};
use crate::error::{Error, Result};
use crate::warehouse::{Ownership, is_glob, user_name};

const GROUP: &str = "supergroup";

fn operands_or_home(arguments: &Arguments) -> Vec<String> {
    if arguments.operands.is_empty() { vec![".".to_owned()] } else { arguments.operands.to_vec() }
}

fn modified(item: &Item) -> SystemTime {
    item.status.as_ref().map_or(SystemTime::UNIX_EPOCH, |status| status.modified)
}

/// HDFS's, and elsewhere what a new HDFS would show.
fn ownership(item: &Item) -> Ownership {
    let stand_in = || Ownership { owner: user_name(), group: GROUP.to_owned(), replicas: (!item.is_folder()).into() };
    item.status.as_ref().and_then(|status| status.ownership.as_deref().cloned()).unwrap_or_else(stand_in)
}

pub fn list(shell: &mut Shell, arguments: &Arguments) -> Result<()> {
    shell.read_each(&operands_or_home(arguments), |shell, item| {
        if !item.is_folder() || arguments.has("d") {
            return print_entries(shell, &[item], arguments);
        }
        let children = item.children()?;
        if !children.is_empty() && !arguments.has("R") && !arguments.has("C") {
            writeln!(shell.stdout, "Found {} items", children.len())?;
        }
        print_entries(shell, &children, arguments)
    })
}

pub fn list_recursively(shell: &mut Shell, arguments: &Arguments) -> Result<()> {
    list(shell, &arguments.with("R"))
}

fn print_entries(shell: &mut Shell, items: &[Item], arguments: &Arguments) -> Result<()> {
    let mut items: Vec<_> = items.iter().collect();
    if arguments.has("t") {
        items.sort_by_key(|item| Reverse(modified(item)));
    } else if arguments.has("S") {
        items.sort_by_key(|item| Reverse(item.size()));
    }
    if arguments.has("r") {
        items.reverse();
    }
    let width = items.iter().map(|item| size(item.size(), arguments).len()).fold(10, usize::max);
    let widths = items.iter().map(|item| ownership(item)).map(|own| (own.owner.len(), own.group.len()));
    let (owner_width, group_width) = widths.fold((0, 0), |widest, own| (widest.0.max(own.0), widest.1.max(own.1)));
    for item in items {
        if !arguments.has("C") {
            let (mode, Ownership { owner, group, replicas }) = (permissions::listed(item), ownership(item));
            let replicas = if item.is_folder() { "-".to_owned() } else { replicas.to_string() };
            let (size, time) =
                (size(item.size(), arguments), DateTime::<Local>::from(modified(item)).format("%Y-%m-%d %H:%M"));
            write!(
                shell.stdout,
                "{mode} {replicas:>3} {owner:owner_width$} {group:group_width$} {size:>width$} {time} "
            )?;
        }
        writeln!(shell.stdout, "{}", item.shown)?;
        if item.is_subtree() && arguments.has("R") && !arguments.has("d") {
            shell.attempt(|shell| print_entries(shell, &item.children()?, arguments))?;
        }
    }
    Ok(())
}

pub fn find(shell: &mut Shell, arguments: &Arguments) -> Result<()> {
    let paths = arguments.operands.iter().take_while(|operand| !operand.starts_with('-')).count();
    let (paths, expression) = arguments.operands.split_at(paths);
    let expression = Vec::from_iter(expression.iter().map(String::as_str).filter(|word| *word != "-print"));
    let (pattern, ignores_case) = match expression[..] {
        [] => ("*", false),
        [test @ ("-name" | "-iname"), pattern] => (pattern, test == "-iname"),
        _ => return Err(Error::command(format!("Unexpected argument: {}", expression.join(" ")))),
    };
    let glob = GlobBuilder::new(pattern).case_insensitive(ignores_case).build().map_err(Error::command)?;
    let matcher = glob.compile_matcher();
    shell.read_each(paths, |shell, item| print_matches(shell, &item, &matcher))
}

fn print_matches(shell: &mut Shell, item: &Item, matcher: &GlobMatcher) -> Result<()> {
    if matcher.is_match(item.location.name()) {
        writeln!(shell.stdout, "{}", item.shown)?;
    }
    for child in if item.is_subtree() { item.children()? } else { Vec::new() } {
        shell.attempt(|shell| print_matches(shell, &child, matcher))?;
    }
    Ok(())
}

/// With `-h`, as Hadoop's `TraditionalBinaryPrefix` writes it: `45`, `1 K`, `3.8 K`.
fn size(bytes: u64, arguments: &Arguments) -> String {
    if bytes < 1024 || !arguments.has("h") {
        return bytes.to_string();
    }
    let unit = |power: u32| (1_u64 << (10 * power), char::from(b" KMGTPE"[power as usize]));
    let power = bytes.ilog2() / 10;
    let (divisor, letter) = unit(power);
    match (bytes as f64 / divisor as f64 * 10.0).round() / 10.0 {
        _ if bytes.is_multiple_of(divisor) => format!("{} {letter}", bytes / divisor),
        1024.0.. => format!("1.0 {}", unit(power + 1).1),
        rounded => format!("{rounded:.1} {letter}"),
    }
}

#[derive(Default)]
struct Totals {
    folders: u64,
    files: u64,
    bytes: u64,
    replicated_bytes: u64,
}

impl Totals {
    fn of(shell: &Shell, item: &Item) -> Result<Self> {
        shell.context.monitor.check_cancelled()?;
        if !item.is_folder() {
            return Ok(Self {
                folders: 0,
                files: 1,
                bytes: item.size(),
                replicated_bytes: item.size() * u64::from(ownership(item).replicas),
            });
        }
        let mut totals = Self { folders: 1, ..Self::default() };
        for child in item.children()?.iter().filter(|child| child.is_subtree() || !child.is_folder()) {
            let below = Self::of(shell, child)?;
            totals.folders += below.folders;
            totals.files += below.files;
            totals.bytes += below.bytes;
            totals.replicated_bytes += below.replicated_bytes;
        }
        Ok(totals)
    }
}

pub fn disk_usage(shell: &mut Shell, arguments: &Arguments) -> Result<()> {
    let mut rows = Vec::new();
    if arguments.has("v") {
        rows.push(["SIZE", "DISK_SPACE_CONSUMED_WITH_ALL_REPLICAS", "FULL_PATH_NAME"].map(String::from));
    }
    shell.read_each(&operands_or_home(arguments), |shell, item| {
        for entry in if item.is_folder() && !arguments.has("s") { item.children()? } else { vec![item] } {
            let Totals { bytes, replicated_bytes, .. } = Totals::of(shell, &entry)?;
            rows.push([size(bytes, arguments), size(replicated_bytes, arguments), entry.shown]);
        }
        Ok(())
    })?;
    let [first, second] = [0, 1].map(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    rows.iter().try_for_each(|[size, replicated, path]| {
        Ok(writeln!(shell.stdout, "{size:first$}  {replicated:second$}  {path}")?)
    })
}

pub fn count(shell: &mut Shell, arguments: &Arguments) -> Result<()> {
    let print = |shell: &mut Shell,
                 [names, names_left, space, space_left]: [&str; 4],
                 [folders, files, bytes, path]: [&str; 4]| {
        if arguments.has("q") {
            write!(shell.stdout, "{names:>12} {names_left:>15} {space:>15} {space_left:>15} ")?;
        }
        Ok(writeln!(shell.stdout, "{folders:>12} {files:>12} {bytes:>18} {path}")?)
    };
    if arguments.has("v") {
        let quotas = ["QUOTA", "REM_QUOTA", "SPACE_QUOTA", "REM_SPACE_QUOTA"];
        print(shell, quotas, ["DIR_COUNT", "FILE_COUNT", "CONTENT_SIZE", "PATHNAME"])?;
    }
    shell.read_each(&operands_or_home(arguments), |shell, item| {
        let Totals { folders, files, bytes, .. } = Totals::of(shell, &item)?;
        let [folders, files, bytes] = [folders, files, bytes].map(|number| size(number, arguments));
        print(shell, ["none", "inf", "none", "inf"], [&folders, &files, &bytes, &item.shown])
    })
}

pub fn stat(shell: &mut Shell, arguments: &Arguments) -> Result<()> {
    let (format, operands) = match arguments.operands {
        [format, operands @ ..] if format.contains('%') => (format.as_str(), operands),
        operands => ("%y", operands),
    };
    shell.read_each(operands, |shell, item| {
        let time = DateTime::<Utc>::from(modified(&item));
        let mut line = String::new();
        let mut characters = format.chars();
        while let Some(character) = characters.next() {
            line += &match if character == '%' { characters.next() } else { None } {
                Some('A') => permissions::listed(&item)[1..].to_owned(),
                Some('b') => item.size().to_string(),
                Some('F') => if item.is_folder() { "directory" } else { "regular file" }.to_owned(),
                Some('g') => ownership(&item).group,
                Some('n') => item.location.name().to_owned(),
                Some('r') => ownership(&item).replicas.to_string(),
                Some('u') => ownership(&item).owner,
                Some('y') => time.format("%Y-%m-%d %H:%M:%S").to_string(),
                Some('Y') => time.timestamp_millis().to_string(),
                other => other.unwrap_or(character).to_string(),
            };
        }
        Ok(writeln!(shell.stdout, "{line}")?)
    })
}

pub fn test(shell: &mut Shell, arguments: &Arguments) -> Result<()> {
    let _locks = shell.lock(arguments.operands)?;
    let operand = &arguments.operands[0];
    let items = if is_glob(operand) {
        shell.expand_all(arguments.operands, Side::Warehouse)?
    } else {
        shell.matches(operand, Side::Warehouse)?
    };
    let fails = |item: &Item| {
        let tests =
            [("d", item.is_folder()), ("f", !item.is_folder()), ("s", item.size() > 0), ("z", item.size() == 0)];
        tests.into_iter().any(|(flag, holds)| arguments.has(flag) && !holds)
    };
    if items.is_empty() || items.iter().any(fails) {
        shell.status = FAILED;
    }
    Ok(())
}
