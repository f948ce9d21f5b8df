//! Macros, declarations of Java functions, and `SHOW` and `DESCRIBE` of functions.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Context, Rows, show};
use crate::error::{Error, Result};
use crate::functions::{self, Function};
use crate::syntax::ast;
use crate::warehouse::{self, Owner};

const MACRO_CLASS: &str = "org.apache.hadoop.hive.ql.udf.generic.GenericUDFMacro";

pub(super) fn create_macro(context: &mut Context, statement: &ast::CreateMacro) -> Result<()> {
    context.planner().macro_type(statement)?;
    context.macros.insert(statement.name.name.clone(), statement.clone());
    Ok(())
}

pub(super) fn drop_macro(context: &mut Context, name: &ast::Ident, if_exists: bool) -> Result<()> {
    match context.macros.remove(&name.name) {
        Some(_) => Ok(()),
        None => check_absence(context, &name.name, if_exists).map_err(|error| error.at(name.span)),
    }
}

/// Records the class, so that a script that declares a function runs until it calls it.
pub(super) fn create(context: &mut Context, statement: &ast::CreateFunction) -> Result<()> {
    let ast::CreateFunction { name, class, .. } = statement;
    if statement.temporary {
        check_unqualified(name)?;
        context.java_functions.insert(name.name.name.clone(), class.value.clone());
        return Ok(());
    }
    let (existing, mut transaction) = context.write(|claims| {
        claims.write_database(&context.database(name.database.as_ref())?.name);
        stored(context, name)
    })?;
    if existing.is_some() {
        return Err(Error::ddl(format!("Function {name} already exists")).at(name.span()));
    }
    let kind = |path: &str| if path.ends_with(".jar") { "JAR" } else { "FILE" }.to_owned();
    transaction.create_function(warehouse::Function {
        database: name.database_or(&context.database).to_owned(),
        name: name.name.name.clone(),
        class_name: class.value.clone(),
        owner: Owner::user(warehouse::user_name()),
        create_time: warehouse::now(),
        resources: statement.resources.iter().map(|path| (kind(&path.value), path.value.clone())).collect(),
    });
    transaction.commit()
}

pub(super) fn drop(context: &mut Context, name: &ast::TableName, temporary: bool, if_exists: bool) -> Result<()> {
    if temporary {
        check_unqualified(name)?;
        if context.java_functions.remove(&name.name.name).is_some() {
            return Ok(());
        }
    } else {
        let (existing, mut transaction) = context.write(|claims| {
            claims.write_database(name.database_or(&context.database));
            stored(context, name)
        })?;
        if let Some(function) = existing {
            transaction.drop_function(&function.database, &function.name);
            return transaction.commit();
        }
    }
    check_absence(context, &name.to_string(), if_exists).map_err(|error| error.at(name.span()))
}

fn check_unqualified(name: &ast::TableName) -> Result<()> {
    match &name.database {
        Some(database) => {
            Err(Error::semantic("Temporary function cannot be created with a qualified name.").at(database.span))
        }
        None => Ok(()),
    }
}

/// Decides whether it is an error to drop a function that the user never declared.
fn check_absence(context: &Context, name: &str, if_exists: bool) -> Result<()> {
    if functions::find(name).is_some() {
        Err(Error::numbered(10301, format!("Cannot drop native function {name}")))
    } else if context.may_be_missing(if_exists) {
        Ok(())
    } else {
        Err(Error::numbered(10011, format!("Invalid function {name}")))
    }
}

fn stored(context: &Context, name: &ast::TableName) -> Result<Option<warehouse::Function>> {
    let functions = context.metastore()?.functions(name.database_or(&context.database))?;
    Ok(functions.into_iter().find(|function| function.name == name.name.name))
}

/// The permanent functions of every database, under their qualified names.
fn all_stored(context: &Context) -> Result<Vec<(String, String)>> {
    let metastore = context.metastore()?;
    let functions = metastore.database_names()?.into_iter().map(|database| metastore.functions(&database)).flatten_ok();
    functions.map_ok(|function| (format!("{}.{}", function.database, function.name), function.class_name)).collect()
}

pub(super) fn show(context: &Context, pattern: Option<&str>, like: bool) -> Result<Rows> {
    let mut names: BTreeSet<String> = functions::names().map(str::to_owned).collect();
    names.extend(context.macros.keys().chain(context.java_functions.keys()).cloned());
    names.extend(all_stored(context)?.into_iter().map(|(name, _)| name));
    let mut names = Vec::from_iter(names);
    match pattern.filter(|_| !like) {
        Some(expression) => {
            let expression = regex::Regex::new(&format!("^(?:{expression})$"));
            names.retain(|name| expression.as_ref().is_ok_and(|expression| expression.is_match(name)));
        }
        None => names = show::matching(names, pattern, String::as_str)?,
    }
    Ok(Rows::lines("tab_name", names))
}

pub(super) fn describe(context: &Context, name: &str, extended: bool) -> Result<Rows> {
    let name = name.to_lowercase();
    let names = [name.clone(), format!("{}.{name}", context.database)];
    let lines = if context.macros.contains_key(&name) {
        describe_declared(&name, MACRO_CLASS, extended.then_some("TEMPORARY"))
    } else if let Some(class) = context.java_functions.get(&name) {
        describe_declared(&name, class, extended.then_some("TEMPORARY"))
    } else if let Some(function) = functions::find(&name) {
        describe_built_in(&name, function, extended)
    } else if let Some((name, class)) = all_stored(context)?.iter().find(|(known, _)| names.contains(known)) {
        describe_declared(name, class, extended.then_some("PERSISTENT"))
    } else {
        vec![format!("Function '{name}' does not exist.")]
    };
    Ok(Rows::lines("tab_name", lines))
}

fn describe_declared(name: &str, class: &str, kind: Option<&str>) -> Vec<String> {
    let details =
        kind.into_iter().flat_map(|kind| [format!("Function class:{class}"), format!("Function type:{kind}")]);
    [format!("There is no documentation for function '{name}'")].into_iter().chain(details).collect()
}

fn describe_built_in(name: &str, function: &Function, extended: bool) -> Vec<String> {
    let mut lines = vec![format!("{} - {}", function.signature.usage(name), function.doc)];
    if !extended {
        return lines;
    }
    if function.names.len() > 1 {
        lines.push(format!(
            "Synonyms: {}",
            function.names.iter().filter(|synonym| **synonym != name).sorted().format(", ")
        ));
    }
    lines.push("Example:".to_owned());
    for (example, result) in function.examples {
        lines.push(format!("  > SELECT {example};"));
        lines.extend(result.lines().map(|line| format!("  {line}")));
    }
    lines.push("Function type:BUILTIN".to_owned());
    lines
}
