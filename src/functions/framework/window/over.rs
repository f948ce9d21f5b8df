//! The `OVER` clause of a call.

use datafusion_expr::Expr;

use crate::error::{Error, Result};
use crate::functions::Typed;

#[derive(Clone, Debug, Default)]
pub struct Over {
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<SortKey>,
    /// `None` if the query gives none; binding then applies Hive's default.
    pub frame: Option<Frame>,
    pub distinct: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SortKey {
    pub value: Typed,
    pub ascending: bool,
    pub nulls_first: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Frame {
    /// `ROWS` rather than `RANGE`.
    pub rows: bool,
    pub start: Bound,
    pub end: Bound,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    UnboundedPreceding,
    Preceding(u64),
    CurrentRow,
    Following(u64),
    UnboundedFollowing,
}

impl Over {
    /// The frame given, or else Hive's default: up to the current row's last peer.
    pub(super) fn checked_frame(&self) -> Result<Frame> {
        let frame =
            self.frame.unwrap_or(Frame { rows: false, start: Bound::UnboundedPreceding, end: Bound::CurrentRow });
        let problem = if frame.start == Bound::UnboundedFollowing {
            "Start of a WindowFrame cannot be UNBOUNDED FOLLOWING"
        } else if frame.end == Bound::UnboundedPreceding {
            "End of a WindowFrame cannot be UNBOUNDED PRECEDING"
        } else if frame.start.offset() > frame.end.offset() {
            "Window range invalid, start boundary is greater than end boundary"
        } else if frame.measures() && self.order_by.len() > 1 {
            "Range value based Window Frame can have only 1 Sort key"
        } else if frame.measures() && self.order_by.iter().any(|key| !key.value.data_type.is_primitive()) {
            "Value Boundary expression must be of primitive type"
        } else {
            return Ok(frame);
        };
        Err(Error::semantic(problem))
    }
}

impl Frame {
    /// Whether a bound lies at a distance along the sort key.
    pub(super) fn measures(self) -> bool {
        !self.rows
            && [self.start, self.end].iter().any(|bound| matches!(bound, Bound::Preceding(_) | Bound::Following(_)))
    }
}

impl Bound {
    /// How far after the current row the bound is.
    pub(super) fn offset(self) -> i128 {
        match self {
            Self::UnboundedPreceding => i64::MIN.into(),
            Self::Preceding(amount) => -i128::from(amount),
            Self::CurrentRow => 0,
            Self::Following(amount) => amount.into(),
            Self::UnboundedFollowing => i64::MAX.into(),
        }
    }
}
