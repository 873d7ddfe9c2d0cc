//! Tests of the litrun binary as users run it.

mod filecheck;
mod support;
