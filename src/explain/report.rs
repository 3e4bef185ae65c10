//! The forms of `EXPLAIN`'s output.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch, StringViewArray};
use datafusion::common::human_readable_size;
use datafusion::logical_expr::LogicalPlan;
use itertools::Itertools;
use serde_json::json;

use super::stages;
use super::steps::{Describer, Step, partition_name};
use crate::analyzer::Plan;
use crate::error::{Error, Result};
use crate::execution::{Engine, StepCost, scan};
use crate::output::{Purpose, Rows};
use crate::syntax::ast::ExplainMode;
use crate::types::{Field, Type};

/// A query of the statement, and where its rows go if they are not shown.
pub struct Explained {
    pub plan: Plan,
    pub target: Option<String>,
}

pub fn report(queries: Vec<Explained>, notes: Vec<String>, mode: ExplainMode, engine: &Engine) -> Result<Vec<Rows>> {
    let (mut steps, mut costs, mut plans, mut stages) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for Explained { plan, target } in queries {
        let optimized = engine.optimize(plan.logical)?;
        let mut describer = Describer::new(&plan.legend);
        let earlier_steps = steps.len();
        describer.steps = steps;
        let last = describer.describe(&optimized);
        if let Some(target) = target {
            describer.push("Write", vec![last], target);
        }
        if let Some(cluster) = engine.cluster() {
            let outlines = cluster.outline(engine, &optimized)?;
            stages.extend(stages::describe(
                outlines,
                stages.len(),
                &describer.steps[earlier_steps..],
                &describer.writer,
            ));
        }
        steps = describer.steps;
        if mode == ExplainMode::Analyze {
            let of_nodes = engine.profile(&optimized)?;
            costs.extend(
                steps[costs.len()..]
                    .iter()
                    .map(|step| step.node.and_then(|node| of_nodes.get(node).copied().flatten())),
            );
        }
        plans.push(optimized);
    }
    let lines = |text: String| Rows::of_lines([Ok(text.lines().map(String::from).collect())]);
    let tables = |costs| -> Result<Vec<Rows>> {
        let steps = table(&steps, costs)?;
        Ok(match stages.is_empty() {
            true => vec![steps.with_notes(notes.clone())],
            false => vec![steps, stages::table(&stages).with_notes(notes.clone())],
        })
    };
    Ok(match mode {
        ExplainMode::Plain => tables(None)?,
        ExplainMode::Analyze => tables(Some(&costs))?,
        ExplainMode::Formatted if stages.is_empty() => {
            vec![lines(format!("{:#}", json!({ "steps": steps, "notes": notes })))]
        }
        ExplainMode::Formatted => {
            vec![lines(format!("{:#}", json!({ "steps": steps, "stages": stages, "notes": notes })))]
        }
        ExplainMode::Dependency => vec![lines(dependencies(&plans).to_string())],
        ExplainMode::Extended => {
            let engines_own = |plan: &LogicalPlan| {
                let physical = engine.physical_text(plan)?;
                Ok::<_, Error>(lines(format!("Logical plan:\n{}\nPhysical plan:\n{physical}", plan.display_indent())))
            };
            tables(None)?.into_iter().map(Ok).chain(plans.iter().map(engines_own)).try_collect()?
        }
    })
}

fn table(steps: &[Step], costs: Option<&[Option<StepCost>]>) -> Result<Rows> {
    let text =
        |name, cells: Vec<String>| (Field::new(name, Type::String), Arc::new(StringViewArray::from(cells)) as ArrayRef);
    let numbers = Int64Array::from_iter_values(steps.iter().map(|step| step.step as i64));
    let mut columns = vec![
        (Field::new("step", Type::BigInt), Arc::new(numbers) as ArrayRef),
        text("operator", steps.iter().map(|step| step.operator.into()).collect()),
        text("input", steps.iter().map(|step| step.inputs.iter().join(", ")).collect()),
    ];
    if let Some(costs) = costs {
        // A step with no figures of its own runs as a part of the next.
        let cells = |cell: fn(&StepCost) -> String| {
            costs.iter().map(|cost| cost.as_ref().map(cell).unwrap_or_default()).collect()
        };
        columns.extend([
            text("rows", cells(|cost| cost.rows.to_string())),
            text("time", cells(|cost| format!("{:.1} ms", cost.time.as_secs_f64() * 1000.0))),
            text(
                "spilled",
                cells(
                    |cost| if cost.spilled_bytes == 0 { "0".into() } else { human_readable_size(cost.spilled_bytes) },
                ),
            ),
        ]);
    }
    columns.push(text("detail", steps.iter().map(|step| step.detail.clone()).collect()));
    let batch = RecordBatch::try_from_iter(columns.iter().map(|(field, cells)| (&field.name, cells.clone())))?;
    let mut rows = Rows::new(columns.into_iter().map(|(field, _)| field).collect(), [Ok(batch)]);
    rows.purpose = Purpose::Report;
    Ok(rows)
}

/// In Hive's own form, which scripts read.
fn dependencies(plans: &[LogicalPlan]) -> serde_json::Value {
    let (mut tables, mut partitions, mut pending) = (Vec::new(), Vec::new(), plans.iter().collect_vec());
    while let Some(node) = pending.pop() {
        pending.extend(node.inputs());
        if let LogicalPlan::TableScan(scan) = node
            && let Some((table, kept)) = scan::snapshot_of(scan)
        {
            let name = table.name.replacen('.', "@", 1);
            let kept = kept.into_iter().filter(|_| !table.partition_columns.is_empty());
            partitions.extend(kept.map(|index| format!("{name}@{}", partition_name(&table, index))));
            tables.push(name);
        }
    }
    let listed = |names: Vec<String>, key: &str| {
        names.into_iter().sorted().dedup().map(|name| json!({ key: name })).collect_vec()
    };
    json!({ "input_tables": listed(tables, "tablename"), "input_partitions": listed(partitions, "partitionName") })
}
