//! Expressions, literals and window specifications.

use serde::{Deserialize, Serialize};

use super::{Ident, OrderItem, Query, TableName};
use crate::error::Span;
use crate::types::HiveType;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

/// As in Hive's own tree, much syntax is a call: `IS [NOT] NULL|TRUE|FALSE` are `isnull`, `isnotnull`, `istrue` and so
/// on; `a || b` is `concat`; `(a, b)` is `struct`; `EXTRACT(year FROM x)` is `year`; `FLOOR(x TO day)` is `floor_day`;
/// `LIKE ANY|ALL` are `likeany` and `likeall`; and a bare `current_date` or `current_timestamp` has no arguments.
/// `NOT IN`, `NOT LIKE`, `NOT BETWEEN` and `IS DISTINCT FROM` are `Not` of the plain form. Parentheses leave no node.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum ExprKind {
    Literal(Literal),
    /// A column, or the table in `table.column`.
    Name(Ident),
    /// `base.field`: a struct's field, or a table's column when `base` is a name. Only the resolver can tell.
    Field {
        base: Box<Expr>,
        field: Ident,
    },
    Index {
        base: Box<Expr>,
        index: Box<Expr>,
    },
    /// `*` or `table.*`, as a select item or among a call's arguments. `count(*)` has this one argument.
    Star(Option<Box<TableName>>),
    Unary {
        operator: UnaryOperator,
        operand: Box<Expr>,
    },
    Binary {
        operator: BinaryOperator,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    Not(Box<Expr>),
    /// Two or more terms.
    And(Vec<Expr>),
    /// Two or more terms.
    Or(Vec<Expr>),
    Between {
        operand: Box<Expr>,
        low: Box<Expr>,
        high: Box<Expr>,
    },
    InList {
        operand: Box<Expr>,
        list: Vec<Expr>,
    },
    InSubquery {
        operand: Box<Expr>,
        query: Box<Query>,
    },
    Exists(Box<Query>),
    /// A scalar subquery.
    Subquery(Box<Query>),
    Case {
        operand: Option<Box<Expr>>,
        branches: Vec<(Expr, Expr)>,
        otherwise: Option<Box<Expr>>,
    },
    Cast {
        operand: Box<Expr>,
        data_type: HiveType,
    },
    /// `INTERVAL '1-2' YEAR TO MONTH`, `3 DAYS` or `INTERVAL (expression) HOUR`.
    Interval {
        value: Box<Expr>,
        unit: IntervalUnit,
    },
    Call(Box<Call>),
}

impl ExprKind {
    /// The call that some other syntax stands for.
    pub fn call(function: &str, span: Span, arguments: Vec<Expr>) -> Self {
        Self::Call(Box::new(Call { name: Ident::new(function, span), distinct: false, arguments, over: None }))
    }
}

impl Expr {
    /// The expressions directly inside this one, including its window's, but not those of a subquery.
    pub fn children(&self) -> Vec<&Expr> {
        match &self.kind {
            ExprKind::Literal(_) | ExprKind::Name(_) | ExprKind::Star(_) => Vec::new(),
            ExprKind::Exists(_) | ExprKind::Subquery(_) => Vec::new(),
            ExprKind::Field { base: operand, .. }
            | ExprKind::Unary { operand, .. }
            | ExprKind::Not(operand)
            | ExprKind::InSubquery { operand, .. }
            | ExprKind::Cast { operand, .. }
            | ExprKind::Interval { value: operand, .. } => vec![operand],
            ExprKind::Index { base: left, index: right } | ExprKind::Binary { left, right, .. } => vec![left, right],
            ExprKind::And(terms) | ExprKind::Or(terms) => terms.iter().collect(),
            ExprKind::Between { operand, low, high } => vec![operand, low, high],
            ExprKind::InList { operand, list } => std::iter::once(&**operand).chain(list).collect(),
            ExprKind::Case { operand, branches, otherwise } => {
                let branches = branches.iter().flat_map(|(when, then)| [when, then]);
                operand.as_deref().into_iter().chain(branches).chain(otherwise.as_deref()).collect()
            }
            ExprKind::Call(call) => call.arguments.iter().chain(call.over.iter().flat_map(Window::keys)).collect(),
        }
    }
}

/// A sign is an operator, and no part of a number, except where the grammar wants a constant.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Literal {
    Null,
    Boolean(bool),
    /// The text leaves out the suffix: `12`, `1.50`, `1e3`.
    Number(String, NumberSuffix),
    /// Adjacent literals are joined, and `_charset '…'` is decoded.
    String(String),
    Date(String),
    Timestamp(String),
    TimestampLocalTz(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum NumberSuffix {
    None,
    /// `Y`
    TinyInt,
    /// `S`
    SmallInt,
    /// `L`
    BigInt,
    /// `D`
    Double,
    /// `BD`
    Decimal,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum UnaryOperator {
    Plus,
    Minus,
    BitNot,
}

impl UnaryOperator {
    /// The name of Hive's function.
    pub fn name(self) -> &'static str {
        match self {
            Self::Plus => "positive",
            Self::Minus => "negative",
            Self::BitNot => "~",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BinaryOperator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
    Div,
    BitAnd,
    BitOr,
    BitXor,
    Equal,
    NullSafeEqual,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Like,
    /// Also written `REGEXP`.
    RLike,
}

impl BinaryOperator {
    /// The name of Hive's function.
    pub fn name(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Modulo => "%",
            Self::Div => "div",
            Self::BitAnd => "&",
            Self::BitOr => "|",
            Self::BitXor => "^",
            Self::Equal => "=",
            Self::NullSafeEqual => "<=>",
            Self::NotEqual => "<>",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
            Self::Greater => ">",
            Self::GreaterOrEqual => ">=",
            Self::Like => "like",
            Self::RLike => "rlike",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum IntervalUnit {
    YearToMonth,
    DayToSecond,
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Call {
    /// `function` or `database.function`.
    pub name: Ident,
    pub distinct: bool,
    pub arguments: Vec<Expr>,
    pub over: Option<Window>,
}

/// What follows `OVER`. `DISTRIBUTE BY` and `SORT BY` are synonyms here, and `CLUSTER BY` gives both.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// A window of the `WINDOW` clause, which supplies the parts left out.
    pub base: Option<Ident>,
    pub partition_by: Vec<Expr>,
    pub order_by: Vec<OrderItem>,
    pub frame: Option<Frame>,
    pub span: Span,
}

impl Window {
    /// The partition keys, then the sort keys.
    pub fn keys(&self) -> impl Iterator<Item = &Expr> {
        self.partition_by.iter().chain(self.order_by.iter().map(|item| &item.expr))
    }
}

/// With no `BETWEEN`, the end is the current row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Frame {
    pub units: FrameUnits,
    pub start: FrameBound,
    pub end: FrameBound,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FrameUnits {
    Rows,
    Range,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum FrameBound {
    UnboundedPreceding,
    Preceding(u64),
    CurrentRow,
    Following(u64),
    UnboundedFollowing,
}
