//! Built-in and user functions. Operators are functions too, under their symbols, as in Hive.
//!
//! A [`Function`] is one entry: its names, its manual, and a binder. The binder sees the [`Call`] (argument types
//! and constants), decides the types that it wants and the type that it returns, and compiles whatever is constant.
//! The [`Registry`] then inserts the casts, so DataFusion never has to coerce anything.

pub mod adapters;
pub mod aggregates;
mod bitmaps;
mod call;
mod collect;
mod collections;
mod conditionals;
mod context;
mod conversions;
mod dates;
mod encodings;
mod entry;
mod environment;
mod generators;
mod higher_order;
pub mod intrinsics;
mod json;
mod kernel;
#[cfg(test)]
mod manual;
mod masks;
mod math;
mod operators;
mod patterns;
mod recipe;
mod reflect;
mod registry;
mod strings;
mod typed;
mod urls;
pub mod user;
mod window;
mod xml;

pub use call::Call;
pub use collect::{collect_distinct, collecting};
pub use context::Context;
pub use entry::{Aggregate, Binder, Dialect, Function, Generator, Scalar};
pub use higher_order::{Lambda, LambdaCall, LambdaUse};
pub use kernel::{Kernel, KernelFunction, Stateful};
pub use recipe::{Provider, Recipe, stand_in};
pub use registry::Registry;
pub use typed::Typed;
pub use window::{WindowFunction, Windowed};

/// Every family of built-in functions, under its heading in the manual.
fn families() -> Vec<(&'static str, Vec<Function>)> {
    vec![
        ("Operators", operators::functions()),
        ("Conditionals", conditionals::functions()),
        ("Conversions", conversions::functions()),
        ("Mathematics", math::functions()),
        ("Functions that take a lambda", higher_order::functions()),
        ("Strings", strings::functions()),
        ("Patterns", patterns::functions()),
        ("Dates and times", dates::functions()),
        ("Arrays, maps and structs", collections::functions()),
        ("JSON", json::functions()),
        ("XML", xml::functions()),
        ("URLs", urls::functions()),
        ("Encodings, digests and ciphers", encodings::functions()),
        ("Masks", masks::functions()),
        ("The environment", environment::functions()),
        ("Table-generating functions", generators::functions()),
        ("Aggregates", aggregates::functions()),
        ("Bitmaps", bitmaps::functions()),
        ("Aggregates that collect", collect::functions()),
        ("Window functions", window::functions()),
    ]
}
