//! Values to text, as Hive prints them.

mod formatter;
mod scalars;

pub use formatter::Formatter;
pub use scalars::{
    write_date, write_decimal, write_double, write_float, write_integer, write_interval_day_time,
    write_interval_year_month, write_json_string, write_timestamp, write_trimmed_decimal,
};
