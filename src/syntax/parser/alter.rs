//! `ALTER TABLE`, `ALTER VIEW` and `ALTER DATABASE`.

use nom::Parser;
use nom::branch::alt;
use nom::combinator::{cut, opt};
use nom::multi::{many0, many1};
use nom::sequence::{separated_pair, terminated};

use super::combinators::{
    Branch, after, choice, clause, dispatch, flag, list, list_clause, name, parenthesized, spanned, table_name, words,
};
use super::create::{cascade, constrained_column, rewrite, table_constraint};
use super::input::{Parsed, Tokens};
use super::literal::{constant, partition_spec, properties, string, text, whole_number};
use super::query::query;
use super::storage::{buckets, file_format, location, serde_properties, skew, skewed_value};
use super::types::{column_definition, comment};
use crate::syntax::ast::{
    AlterAction, AlterDatabase, AlterTable, BinaryOperator, ChangeColumn, ColumnDefinition, ColumnPosition,
    PartitionFilter, PartitionSpec, Principal, PrincipalKind, Statement, TableKind,
};

const OBJECTS: &[Branch<Statement>] = &[
    ("table", |input| alter_table(input, TableKind::Table)),
    ("view", |input| alter_table(input, TableKind::View)),
    ("materialized view", |input| alter_table(input, TableKind::MaterializedView)),
    ("database|schema", |input| {
        let (input, (name, action)) = (name, |input| dispatch(input, DATABASE_ACTIONS)).parse(input)?;
        Ok((input, Statement::AlterDatabase { name, action }))
    }),
];

const DATABASE_ACTIONS: &[Branch<AlterDatabase>] = &[
    ("set dbproperties", |input| properties.map(AlterDatabase::SetProperties).parse(input)),
    ("set owner", |input| principal.map(AlterDatabase::SetOwner).parse(input)),
    ("set location", |input| text.map(AlterDatabase::SetLocation).parse(input)),
];

/// For tables and views.
const COMMON_ACTIONS: &[Branch<AlterAction>] = &[
    ("rename to", |input| table_name.map(AlterAction::Rename).parse(input)),
    ("set tblproperties", |input| properties.map(AlterAction::SetProperties).parse(input)),
    ("unset tblproperties", unset_properties),
    ("add", add_partitions),
    ("drop", drop_partitions),
];

/// For a whole table.
const TABLE_ACTIONS: &[Branch<AlterAction>] = &[
    ("set owner", |input| principal.map(AlterAction::SetOwner).parse(input)),
    ("drop constraint", |input| name.map(AlterAction::DropConstraint).parse(input)),
    ("exchange", |input| {
        let (input, (partition, source)) = (partition_spec, after("with table", table_name)).parse(input)?;
        Ok((input, AlterAction::ExchangePartition { partition, source }))
    }),
    ("partition column", |input| parenthesized(column_definition).map(AlterAction::ChangePartitionColumn).parse(input)),
    ("recover partitions", |input| Ok((input, AlterAction::RecoverPartitions))),
    ("touch", |input| many0(partition_spec).map(AlterAction::Touch).parse(input)),
    ("archive", |input| many0(partition_spec).map(AlterAction::Archive).parse(input)),
    ("unarchive", |input| many0(partition_spec).map(AlterAction::Unarchive).parse(input)),
    ("skewed by", |input| skew.map(AlterAction::SetSkew).parse(input)),
    ("not skewed", |input| Ok((input, AlterAction::NotSkewed))),
    ("not stored as directories", |input| Ok((input, AlterAction::NotStoredAsDirectories))),
];

/// For a table or one of its partitions.
const STORAGE_ACTIONS: &[Branch<AlterAction>] = &[
    ("add columns", |input| {
        (columns, cascade).map(|(columns, cascade)| AlterAction::AddColumns { columns, cascade }).parse(input)
    }),
    ("replace columns", |input| {
        (columns, cascade).map(|(columns, cascade)| AlterAction::ReplaceColumns { columns, cascade }).parse(input)
    }),
    ("change", change_column),
    ("update columns", |input| cascade.map(|cascade| AlterAction::UpdateColumns { cascade }).parse(input)),
    ("update statistics", update_statistics),
    ("set fileformat", |input| file_format.map(AlterAction::SetFileFormat).parse(input)),
    ("set location", |input| text.map(AlterAction::SetLocation).parse(input)),
    ("set serde", |input| {
        let (input, (class, properties)) = (text, serde_properties).parse(input)?;
        Ok((input, AlterAction::SetSerde { class: Some(class), properties }))
    }),
    ("set serdeproperties", |input| {
        properties.map(|properties| AlterAction::SetSerde { class: None, properties }).parse(input)
    }),
    ("set skewed location", |input| {
        let locations = parenthesized(list(separated_pair(skewed_value, words("="), text)));
        locations.map(AlterAction::SetSkewedLocations).parse(input)
    }),
    ("clustered by", |input| buckets.map(AlterAction::SetBuckets).parse(input)),
    ("into", |input| terminated(whole_number, words("buckets")).map(AlterAction::SetBucketCount).parse(input)),
    ("not clustered", |input| Ok((input, AlterAction::NotClustered))),
    ("not sorted", |input| Ok((input, AlterAction::NotSorted))),
    ("concatenate", |input| Ok((input, AlterAction::Concatenate))),
    ("compact", |input| {
        let (input, (kind, _, properties)) =
            (text, flag("and wait"), list_clause("with overwrite tblproperties", properties)).parse(input)?;
        Ok((input, AlterAction::Compact { kind, properties }))
    }),
];

const COMPARISONS: &[(&str, BinaryOperator)] = &[
    ("=|==", BinaryOperator::Equal),
    ("<>|!=", BinaryOperator::NotEqual),
    ("<", BinaryOperator::Less),
    ("<=", BinaryOperator::LessOrEqual),
    (">", BinaryOperator::Greater),
    (">=", BinaryOperator::GreaterOrEqual),
];

pub fn alter(input: Tokens<'_>) -> Parsed<'_, Statement> {
    dispatch(input, OBJECTS)
}

fn alter_table(input: Tokens<'_>, kind: TableKind) -> Parsed<'_, Statement> {
    let (input, table) = table_name(input)?;
    let (input, (partition, action)) = match kind {
        TableKind::Table => table_action(input)?,
        TableKind::View => view_action.map(|action| (None, action)).parse(input)?,
        TableKind::MaterializedView => {
            let action = alt((rewrite.map(AlterAction::SetRewrite), words("rebuild").map(|()| AlterAction::Rebuild)));
            action.map(|action| (None, action)).parse(input)?
        }
    };
    Ok((input, Statement::AlterTable(Box::new(AlterTable { kind, table, partition, action }))))
}

fn table_action(input: Tokens<'_>) -> Parsed<'_, (Option<PartitionSpec>, AlterAction)> {
    let actions = |branches| move |input| dispatch(input, branches);
    match (input.peek(), input.peek_at(1)) {
        ("partition", "(") => {
            let rename = after("rename to", partition_spec).map(AlterAction::RenamePartition);
            (partition_spec.map(Some), alt((rename, actions(STORAGE_ACTIONS)))).parse(input)
        }
        ("add", "constraint") => table_constraint
            .map(|constraint| (None, AlterAction::AddConstraint(Box::new(constraint))))
            .parse(input.skip(1)),
        _ => alt((actions(TABLE_ACTIONS), actions(STORAGE_ACTIONS), actions(COMMON_ACTIONS)))
            .map(|action| (None, action))
            .parse(input),
    }
}

fn view_action(input: Tokens<'_>) -> Parsed<'_, AlterAction> {
    let (input, _) = flag("as").parse(input)?;
    alt((|input| dispatch(input, COMMON_ACTIONS), query.map(|query| AlterAction::ReplaceQuery(Box::new(query)))))
        .parse(input)
}

fn principal(input: Tokens<'_>) -> Parsed<'_, Principal> {
    let kinds = [("user", PrincipalKind::User), ("group", PrincipalKind::Group), ("role", PrincipalKind::Role)];
    (choice(&kinds), name).map(|(kind, name)| Principal { kind, name }).parse(input)
}

/// Hive accepts values here too, and ignores them.
fn unset_properties(input: Tokens<'_>) -> Parsed<'_, AlterAction> {
    let keys = parenthesized(list(terminated(string, clause("=", string))));
    (flag("if exists"), keys).map(|(if_exists, keys)| AlterAction::UnsetProperties { keys, if_exists }).parse(input)
}

fn add_partitions(input: Tokens<'_>) -> Parsed<'_, AlterAction> {
    let (input, (if_not_exists, partitions)) =
        (flag("if not exists"), many1((partition_spec, location))).parse(input)?;
    Ok((input, AlterAction::AddPartitions { partitions, if_not_exists }))
}

fn drop_partitions(input: Tokens<'_>) -> Parsed<'_, AlterAction> {
    let conditions = after("partition", parenthesized(list((name, choice(COMPARISONS), constant))));
    let filter = spanned(conditions).map(|(conditions, span)| PartitionFilter { conditions, span });
    let (input, (if_exists, filters, purge)) = (flag("if exists"), list(filter), flag("purge")).parse(input)?;
    Ok((input, AlterAction::DropPartitions { filters, if_exists, purge }))
}

fn columns(input: Tokens<'_>) -> Parsed<'_, Vec<ColumnDefinition>> {
    parenthesized(list(column_definition)).parse(input)
}

fn change_column(input: Tokens<'_>) -> Parsed<'_, AlterAction> {
    let position =
        alt((words("first").map(|()| ColumnPosition::First), after("after", name).map(ColumnPosition::After)));
    let (input, (_, old_name, (column, constraint), position, cascade)) =
        (flag("column"), name, constrained_column, opt(position), cascade).parse(input)?;
    Ok((input, AlterAction::ChangeColumn(Box::new(ChangeColumn { old_name, column, constraint, position, cascade }))))
}

fn update_statistics(input: Tokens<'_>) -> Parsed<'_, AlterAction> {
    let column = clause("for", (flag("column"), name).map(|(_, name)| name));
    let (input, (column, values, _)) = (column, cut(after("set", properties)), comment).parse(input)?;
    Ok((input, AlterAction::UpdateStatistics { column, values }))
}
