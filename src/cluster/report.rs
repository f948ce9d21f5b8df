//! What a task tells the client, by way of the scheduler: its notices, and why it failed.
//!
//! Ballista keeps a text for a task that failed, and named counters for one that did not. Both hold JSON here.

use std::sync::Arc;

use ballista_core::serde::protobuf::operator_metric::Metric;
use ballista_core::serde::protobuf::{JobStageMetrics, NamedCount, OperatorMetric, OperatorMetricsSet};
use indexmap::IndexMap;
use itertools::Itertools;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::monitor::{Level, Monitor};

/// A script may print without end. Only its last lines are kept, since they say why it failed.
const MOST_NOTICES: usize = 100;

#[derive(Serialize, Deserialize)]
pub struct Notice {
    /// As in [`Monitor::notice_once`].
    subject: Option<String>,
    text: String,
}

/// A task's monitor, and what it has been told.
#[derive(Clone)]
pub struct Recorder {
    pub monitor: Monitor,
    texts: Arc<Mutex<Vec<String>>>,
}

impl Recorder {
    pub fn new() -> Self {
        let texts = Arc::new(Mutex::new(Vec::new()));
        let kept = Arc::clone(&texts);
        let monitor = Monitor::new(move |level, text| {
            let mut kept = kept.lock();
            kept.extend((level == Level::Notice).then(|| text.to_owned()));
            if kept.len() > MOST_NOTICES {
                kept.remove(0);
            }
        });
        Self { monitor, texts }
    }

    pub fn notices(&self) -> Vec<Notice> {
        let texts = std::mem::take(&mut *self.texts.lock());
        texts.into_iter().map(|text| Notice { subject: self.monitor.subject_of(&text), text }).collect()
    }
}

#[derive(Serialize, Deserialize)]
pub struct Failure {
    pub error: Error,
    /// Whether it came of losing an executor, and not of the statement.
    pub is_loss: bool,
    pub notices: Vec<Notice>,
}

impl Failure {
    pub fn encode(&self) -> String {
        serde_json::to_string(self).unwrap_or_else(|_| self.error.to_string())
    }

    /// `message` is the scheduler's, and quotes the task's if a task failed.
    pub fn decode(message: &str) -> Self {
        let quoted = message.find('{').and_then(|start| serde_json::from_str(&message[start..]).ok());
        quoted.unwrap_or_else(|| Error::execution(format!("Ballista failed: {}", message.trim())).into())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, is_loss: false, notices: Vec::new() }
    }
}

pub fn as_metrics(notices: &[Notice]) -> OperatorMetricsSet {
    let counter =
        |name| OperatorMetric { partition: Some(0), metric: Some(Metric::Count(NamedCount { name, value: 1 })) };
    OperatorMetricsSet { metrics: notices.iter().flat_map(serde_json::to_string).map(counter).collect() }
}

/// In the order of the stages, and then of their parts.
pub fn in_metrics(stages: Vec<JobStageMetrics>) -> Vec<Notice> {
    let operators = stages.into_iter().flat_map(|stage| stage.operators);
    let metrics = operators.flat_map(|operator| operator.metrics.into_iter().sorted_by_key(|metric| metric.partition));
    let notice = |metric: OperatorMetric| match metric.metric? {
        Metric::Count(counter) => serde_json::from_str(&counter.name).ok(),
        _ => None,
    };
    metrics.filter_map(notice).collect()
}

/// Gives the first notice about each subject, and every notice that has none.
pub fn relay(notices: Vec<Notice>, monitor: &Monitor) {
    let mut by_subject = IndexMap::<_, Vec<_>>::new();
    for Notice { subject, text } in notices {
        match subject {
            Some(subject) => by_subject.entry(subject).or_default().push(text),
            None => monitor.notice(text),
        }
    }
    for (subject, texts) in by_subject {
        let more = (texts.len() > 1).then(|| format!("\nThat is from one task, of {} that found some.", texts.len()));
        monitor.notice_once(&subject, format!("{}{}", texts[0], more.unwrap_or_default()));
    }
}
