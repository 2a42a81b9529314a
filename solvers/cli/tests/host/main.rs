//! Checks that need several crates, and files from outside the project.

mod sparse;
