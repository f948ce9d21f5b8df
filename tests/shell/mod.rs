mod check;
mod formats;
mod pages;
mod scripts;
mod site_files;
mod terminal;
mod transcripts;
mod variables;
