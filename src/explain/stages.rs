//! How a cluster shares the steps out.

use itertools::Itertools;
use serde::Serialize;

use super::sql::Writer;
use super::steps::Step;
use crate::execution::{Route, StageOutline};
use crate::output::Rows;

#[derive(Serialize)]
pub struct Stage {
    stage: usize,
    tasks: usize,
    steps: Vec<usize>,
    output: String,
}

/// `earlier` stages belong to other queries of the statement.
pub fn describe(outlines: Vec<StageOutline>, earlier: usize, steps: &[Step], writer: &Writer) -> Vec<Stage> {
    let stage = |(index, outline): (usize, StageOutline)| {
        // A step with no node of its own sorts for the window after it, or is the write.
        let runs = |at: &usize| match steps[*at..].iter().find_map(|step| step.node) {
            Some(node) => outline.nodes.contains(&node),
            None => outline.reader.is_none(),
        };
        let reader = earlier + outline.reader.unwrap_or_default() + 1;
        let output = match &outline.route {
            Route::Shell if steps.last().is_some_and(|last| last.node.is_none()) => "into the target".into(),
            Route::Shell => "to the shell".into(),
            Route::Broadcast => format!("to every task of stage {reader}"),
            Route::Keys(keys, _) if keys.is_empty() => format!("to one task of stage {reader}"),
            Route::Keys(keys, _) => format!("to stage {reader}, by {}", writer.list(keys)),
        };
        let steps = (0..steps.len()).filter(runs).map(|at| steps[at].step).collect();
        Stage { stage: earlier + index + 1, tasks: outline.tasks, steps, output }
    };
    outlines.into_iter().enumerate().map(stage).collect()
}

pub fn table(stages: &[Stage]) -> Rows {
    let row = |stage: &Stage| {
        vec![stage.stage.to_string(), stage.tasks.to_string(), stage.steps.iter().join(", "), stage.output.clone()]
    };
    Rows::of_text(&["stage", "tasks", "steps", "output"], stages.iter().map(row).collect())
}
