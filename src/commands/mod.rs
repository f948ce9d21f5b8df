pub mod dfs;
pub mod history;
pub mod insert;
pub mod modify;
