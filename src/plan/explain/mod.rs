//! Describes the plan that a query runs, in the layout and vocabulary of Hive's `EXPLAIN`.
//!
//! A stage is a chain of operators. The second input of a join, and each input of a union, is a stage of its own.

mod expressions;
mod operators;
mod text;

use itertools::Itertools;
use serde_json::{Map, Value, json};

use self::operators::{Describer, Step};
use super::{Query, Readings};
use crate::types::Zone;

/// Named values and nested sections, keyed as in the JSON of Hive's `EXPLAIN FORMATTED`.
pub type Section = Map<String, Value>;

/// The key under which an operator holds the next one.
const CHILDREN: &str = "children";

/// A statement's stages, each after those that it depends on.
pub struct Explanation {
    stages: Vec<Stage>,
    /// Adds the columns, partitions and files that each scan reads.
    extended: bool,
    zone: Zone,
}

struct Stage {
    depends_on: Vec<usize>,
    plan: Value,
}

impl Explanation {
    pub fn new(extended: bool, zone: Zone) -> Self {
        Self { stages: Vec::new(), extended, zone }
    }

    /// Adds an open query whose rows go to the client.
    pub fn fetch(&mut self, query: &Query, readings: Option<&Readings>) {
        let (mut chain, limit) = Describer::new(self, query, readings).whole_query();
        chain.steps.push(Step::new("ListSink"));
        let limit = limit.map_or("-1".to_owned(), |limit| limit.to_string());
        let plan = json!({ "Fetch Operator": { "limit:": limit, "Processor Tree:": nested(chain.steps) } });
        self.add_stage(chain.depends_on, plan);
    }

    /// Adds an open query whose rows go to files, and the commit of those files to `target`.
    pub fn write(&mut self, query: &Query, readings: Option<&Readings>, target: Value) {
        let (mut chain, _) = Describer::new(self, query, readings).whole_query();
        chain.steps.push(Step::new("File Output Operator"));
        let writing = self.add_pipeline(chain);
        self.add_stage(vec![writing], json!({ "Move Operator": target }));
    }

    /// Adds work that reads no rows.
    pub fn command(&mut self, operator: &str, details: Value) {
        self.add_stage(Vec::new(), json!({ operator: details }));
    }

    pub fn json(&self) -> Value {
        let dependencies = self.stages.iter().enumerate().map(|(index, stage)| {
            let entry = match stage.depends_on[..] {
                [] => json!({ "ROOT STAGE": "TRUE" }),
                _ => json!({ "DEPENDENT STAGES": self.stage_names(&stage.depends_on) }),
            };
            (self.stage_name(index), entry)
        });
        let plans = self.stages.iter().enumerate().map(|(index, stage)| (self.stage_name(index), stage.plan.clone()));
        json!({ "STAGE DEPENDENCIES": Section::from_iter(dependencies), "STAGE PLANS": Section::from_iter(plans) })
    }

    fn add_pipeline(&mut self, chain: Chain) -> usize {
        self.add_stage(chain.depends_on, json!({ "Map Operator Tree:": nested(chain.steps) }))
    }

    fn add_stage(&mut self, depends_on: Vec<usize>, plan: Value) -> usize {
        self.stages.push(Stage { depends_on, plan });
        self.stages.len() - 1
    }

    /// As in Hive, the last is `Stage-0`.
    fn stage_name(&self, index: usize) -> String {
        if index + 1 == self.stages.len() { "Stage-0".to_owned() } else { inner_stage_name(index) }
    }

    fn stage_names(&self, indexes: &[usize]) -> String {
        indexes.iter().map(|index| self.stage_name(*index)).join(", ")
    }
}

fn inner_stage_name(index: usize) -> String {
    format!("Stage-{}", index + 1)
}

/// A stage in the making.
#[derive(Default)]
struct Chain {
    steps: Vec<Step>,
    depends_on: Vec<usize>,
}

/// Each operator holds the one that takes its rows.
fn nested(steps: Vec<Step>) -> Value {
    let first = steps.into_iter().rev().fold(None, |next, Step { operator, mut details }| {
        details.extend(next.map(|next| (CHILDREN.to_owned(), next)));
        Some(Value::Object(Section::from_iter([(operator.to_owned(), details.into())])))
    });
    first.unwrap_or_default()
}
