//! What `DESCRIBE FORMATTED` adds.

use std::fmt::Display;

use chrono::DateTime;
use itertools::Itertools;

use super::{Report, bucket_fields, java_list, or_null};
use crate::commands::part::Part;
use crate::commands::{Context, Rows, statistics};
use crate::error::Result;
use crate::types::{Column, Zone};
use crate::warehouse::{Constraint, ConstraintKind, Partition, Storage, Table, TableKind};

pub(super) fn describe(context: &Context, report: &mut Report<3>, part: &Part) -> Result<()> {
    let (table, zone) = (part.table, context.settings.zone());
    let properties = statistics::described_properties(context, part)?;
    match &part.partition {
        Some(partition) => {
            partition_details(report, table, partition, zone);
            report.properties("Partition Parameters:", &properties);
        }
        None => {
            table_details(report, table, zone);
            report.properties("Table Parameters:", &properties);
        }
    }
    if part.partition.is_none() || table.kind != TableKind::View {
        storage(report, part.storage());
    }
    if let Some(view) = table.view.as_ref().filter(|_| part.partition.is_none()) {
        let is_materialized = table.kind == TableKind::MaterializedView;
        report.section(if is_materialized { "Materialized View Information" } else { "View Information" });
        report.field("Original Query:", &view.original_text);
        report.field("Expanded Query:", &view.expanded_text);
        if is_materialized {
            report.field("Rewrite Enabled:", if view.rewrite_enabled { "Yes" } else { "No" });
            report.field("Outdated for Rewriting:", "Unknown");
        }
    }
    constraints(report, table);
    Ok(())
}

fn table_details(report: &mut Report<3>, table: &Table, zone: Zone) {
    report.section("Detailed Table Information");
    report.field("Database:", &table.database);
    report.field("OwnerType:", table.owner.kind.name());
    report.field("Owner:", &table.owner.name);
    report.field("CreateTime:", java_date(table.create_time, zone));
    report.field("LastAccessTime:", "UNKNOWN");
    report.field("Retention:", 0);
    table.location.iter().for_each(|location| report.field("Location:", location));
    report.field("Table Type:", table.kind.name());
}

fn partition_details(report: &mut Report<3>, table: &Table, partition: &Partition, zone: Zone) {
    report.section("Detailed Partition Information");
    report.field("Partition Value:", java_list(&partition.values));
    report.field("Database:", &table.database);
    report.field("Table:", &table.name);
    report.field("CreateTime:", java_date(partition.create_time, zone));
    report.field("LastAccessTime:", "UNKNOWN");
    report.field("Location:", partition.location.as_ref().map_or("null", |location| location.as_str()));
}

/// As `java.util.Date` prints: `Sat Sep 18 10:00:00 UTC 2021`.
fn java_date(seconds: i64, zone: Zone) -> String {
    match DateTime::from_timestamp(seconds + i64::from(zone.offset_at(seconds)), 0).filter(|_| seconds != 0) {
        Some(time) => format!("{} {} {}", time.format("%a %b %d %T"), zone.abbreviation_at(seconds), time.format("%Y")),
        None => "UNKNOWN".to_owned(),
    }
}

fn storage(report: &mut Report<3>, storage: &Storage) {
    let [count, columns, sorted_by] = bucket_fields(storage);
    report.section("Storage Information");
    report.field("SerDe Library:", or_null(&storage.serde));
    report.field("InputFormat:", or_null(&storage.input_format));
    report.field("OutputFormat:", or_null(&storage.output_format));
    report.field("Compressed:", "No");
    report.field("Num Buckets:", count);
    report.field("Bucket Columns:", columns);
    report.field("Sort Columns:", sorted_by);
    if let Some(skew) = &storage.skew {
        if skew.stored_as_directories {
            report.field("Stored As SubDirectories:", "Yes");
        }
        report.field("Skewed Columns:", java_list(skew.columns.iter().sorted()));
        report.field("Skewed Values:", java_list(skew.values.iter().sorted().map(java_list)));
        if !skew.locations.is_empty() {
            let paths =
                skew.locations.iter().sorted().map(|(values, folder)| format!("{}={folder}", java_list(values)));
            report.field("Skewed Value to Path:", format!("{{{}}}", paths.format(", ")));
        }
    }
    report.properties("Storage Desc Params:", &storage.serde_properties);
}

fn constraints(report: &mut Report<3>, table: &Table) {
    if !table.constraints.is_empty() {
        report.section("Constraints");
    }
    let ordered = table.constraints.iter().sorted_by_key(|constraint| (section(constraint), &constraint.name));
    for ((_, title), group) in &ordered.chunk_by(|constraint| section(constraint)) {
        report.section(title);
        report.field("Table:", table.full_name());
        for constraint in group {
            report.field("Constraint Name:", &constraint.name);
            constraint_columns(report, constraint);
            if constraint.kind != ConstraintKind::PrimaryKey {
                report.blank();
            }
        }
    }
}

/// The place and title of the section that lists a constraint.
fn section(constraint: &Constraint) -> (u8, &'static str) {
    match constraint.kind {
        ConstraintKind::PrimaryKey => (0, "Primary Key"),
        ConstraintKind::ForeignKey { .. } => (1, "Foreign Keys"),
        ConstraintKind::Unique => (2, "Unique Constraints"),
        ConstraintKind::NotNull => (3, "Not Null Constraints"),
        ConstraintKind::Default(_) => (4, "Default Constraints"),
        ConstraintKind::Check(_) => (5, "Check Constraints"),
    }
}

fn constraint_columns(report: &mut Report<3>, constraint: &Constraint) {
    let names = constraint.columns.iter().map(String::as_str).pad_using(1, |_| "null");
    for (index, name) in names.enumerate() {
        let (column, sequence) = (format!("Column Name:{name}"), format!("Key Sequence:{}", index + 1));
        match &constraint.kind {
            ConstraintKind::PrimaryKey | ConstraintKind::NotNull => report.field("Column Name:", name),
            ConstraintKind::Unique => report.padded(&[&column, &sequence]),
            ConstraintKind::Default(value) => report.padded(&[&column, &format!("Default Value:{value}")]),
            ConstraintKind::Check(condition) => report.padded(&[&column, &format!("Check Value:{condition}")]),
            ConstraintKind::ForeignKey { database, table, columns } => {
                let parent = format!("Parent Column Name:{database}.{table}.{}", columns[index]);
                report.padded(&[&parent, &column, &sequence]);
            }
        }
    }
}

/// One column and what `ANALYZE` found in it.
pub(super) fn column(context: &Context, part: &Part, column: &Column) -> Result<Rows> {
    fn text(figure: Option<impl Display>) -> String {
        figure.map(|figure| figure.to_string()).unwrap_or_default()
    }
    let figures = statistics::of_column(context, part, column)?;
    let fields = [
        ("col_name", column.name.clone()),
        ("data_type", column.data_type.to_string()),
        ("min", text(figures.min)),
        ("max", text(figures.max)),
        ("num_nulls", text(figures.nulls)),
        ("distinct_count", text(figures.distinct)),
        ("avg_col_len", text(figures.average_length.map(|length| format!("{length:?}")))),
        ("max_col_len", text(figures.max_length)),
        ("num_trues", text(figures.trues)),
        ("num_falses", text(figures.falses)),
        ("bitVector", String::new()),
        ("comment", text(column.comment.as_ref())),
    ];
    let mut report = Report::new(fields.each_ref().map(|(name, _)| *name));
    fields.iter().for_each(|(name, value)| report.field(name, value));
    report.accuracy(&statistics::shown_properties(context, part)?);
    Ok(report.into_rows())
}
