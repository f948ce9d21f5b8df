pub mod avro;
pub mod orc;
pub mod parquet;
pub mod rcfile;
pub mod sequence;
pub mod text;
pub mod writer;
