//! The keywords that are coloured and completed, by where they can stand.

pub const STATEMENTS: &str = "alter analyze create delete describe drop explain from insert load merge msck select show \
    trace truncate update use with";

/// Those that can start or stand for a value.
pub const VALUES: &str = "case cast distinct exists false interval not null select true when";

pub const OTHERS: &str = "all and anti array as asc between bigint binary boolean buckets by cascade char cluster clustered \
    collection column columns comment cross cube current data database databases date decimal delimited desc directory \
    distribute double else end escaped except extended external fields first float following format formatted full function \
    functions group grouping having if in inner inpath int intersect into is items join keys last lateral left like limit \
    lines local location map nulls on or orc order outer over overwrite parquet partition partitioned partitions preceding \
    range rename replace right rlike rollup row rows semi serde serdeproperties sets smallint sort stored string struct table \
    tables tblproperties temporary terminated textfile then timestamp tinyint to unbounded union using values varchar view \
    views where window";

pub fn all() -> impl Iterator<Item = &'static str> {
    [STATEMENTS, VALUES, OTHERS].into_iter().flat_map(str::split_whitespace)
}

pub fn is_keyword(word: &str) -> bool {
    all().any(|keyword| keyword.eq_ignore_ascii_case(word))
}
