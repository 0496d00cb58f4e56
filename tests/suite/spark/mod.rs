//! Tests that start real Spark. Each start is slow, so one test checks many things.

mod commands;
mod estimates;
mod extension;
mod from_sql;
mod parity;
mod rewrites;
mod same_rows;
