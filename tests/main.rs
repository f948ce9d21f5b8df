#[cfg_attr(not(feature = "ballista"), path = "ballista/absent.rs")]
mod ballista;
mod commands;
mod explain;
mod formats_avro;
mod formats_columnar;
mod formats_hadoop;
mod functions;
mod metastore;
mod modify;
mod plan;
mod scan;
mod shell;
mod support;
mod syntax;
mod types;
mod warehouse;
mod write;
