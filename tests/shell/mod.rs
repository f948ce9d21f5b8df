mod check;
mod formats;
mod pages;
mod scripts;
mod terminal;
mod transcripts;
mod variables;
