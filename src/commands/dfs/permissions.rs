//! `-chmod`, and permissions as `-ls` shows them.

use super::shell::{Item, Shell};
use super::syntax::Arguments;
use crate::error::Result;

const STICKY: u32 = 0o1000;

fn mode(item: &Item) -> u32 {
    item.status.as_ref().map_or(0, |status| status.mode)
}

/// Such as `drwxr-xr-x`.
pub fn listed(item: &Item) -> String {
    let mode = mode(item);
    let letters = "rwxrwxrwx".chars().zip((0..9).rev()).map(|(letter, bit)| match (mode >> bit & 1 == 1, bit) {
        (true, 0) if mode & STICKY != 0 => 't',
        (false, 0) if mode & STICKY != 0 => 'T',
        (true, _) => letter,
        (false, _) => '-',
    });
    std::iter::once(if item.is_folder() { 'd' } else { '-' }).chain(letters).collect()
}

pub fn chmod(shell: &mut Shell, arguments: &Arguments) -> Result<()> {
    let (request, operands) = (&arguments.operands[0], &arguments.operands[1..]);
    shell.read_each(operands, |_, item| apply(&item, request, arguments.has("R")))
}

fn apply(item: &Item, request: &str, recursive: bool) -> Result<()> {
    if recursive && item.is_folder() {
        let children = item.children()?;
        children.iter().filter(|child| !child.is_link()).try_for_each(|child| apply(child, request, true))?;
    }
    let old = mode(item);
    let new = change(request, old, item.is_folder()).unwrap_or(old);
    item.path.file_system()?.set_mode(&item.path, new).map_err(|error| item.error(error))
}

/// The mode after a request such as `750` or `g+w,o-rx`, or `None` if that is malformed.
pub fn change(request: &str, mode: u32, is_folder: bool) -> Option<u32> {
    if matches!(request.len(), 3 | 4) && request.bytes().all(|digit| digit.is_ascii_digit()) {
        return u32::from_str_radix(request, 8).ok().filter(|mode| *mode <= 0o1777);
    }
    request.split(',').try_fold(mode, |mode, clause| {
        let (who, rest) = clause.trim().split_at(clause.trim().find(['+', '-', '='])?);
        let (operator, letters) = rest.split_at(1);
        let scope =
            bits(if who.is_empty() { "a" } else { who }, &[('u', 0o700), ('g', 0o070), ('o', 0o007), ('a', 0o777)])?;
        let search = if is_folder || mode & 0o111 != 0 { 0o111 } else { 0 };
        let rights = bits(letters, &[('r', 0o444), ('w', 0o222), ('x', 0o111), ('X', search), ('t', STICKY)])?;
        let rights = rights & (scope | STICKY);
        Some(match operator {
            "+" => mode | rights,
            "-" => mode & !rights,
            _ => mode & !scope | rights,
        })
    })
}

fn bits(letters: &str, meanings: &[(char, u32)]) -> Option<u32> {
    letters.chars().try_fold(0, |all, letter| Some(all | meanings.iter().find(|(known, _)| *known == letter)?.1))
}
