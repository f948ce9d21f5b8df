//! The declaration of a function, and the ways to bind one to arguments.

use arrow::array::ArrayRef;

use super::{Aggregation, Args, Call, GeneratedColumn, Over, Share, Signature};
use crate::error::{Error, ErrorKind, Result};
use crate::functions::{Environment, Typed};
use crate::types::HiveType;

/// Binding, `SHOW FUNCTIONS`, `DESCRIBE FUNCTION`, completion and the reference page all read this.
#[derive(Debug)]
pub struct Function {
    /// In lower case. The first is the one that `EXPLAIN` shows.
    pub names: &'static [&'static str],
    pub signature: Signature,
    pub doc: &'static str,
    /// What may follow `SELECT`, and what that prints. A test runs them all.
    pub examples: &'static [(&'static str, &'static str)],
    pub body: Body,
}

#[derive(Debug)]
pub enum Body {
    /// A scalar function whose result always has one type.
    Kernel(HiveType, fn(&Args) -> Result<ArrayRef>),
    /// A scalar function that first looks at its arguments' types, its constants or the session.
    Scalar(fn(Call) -> Result<Typed>),
    /// Also usable over a window.
    Aggregate(fn(Call) -> Result<Aggregation>),
    Window(fn(Call, Over) -> Result<Typed>),
    Generator(fn(Call, Share) -> Result<Vec<GeneratedColumn>>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Scalar,
    Aggregate,
    Window,
    Generator,
}

impl Function {
    pub fn name(&self) -> &'static str {
        self.names[0]
    }

    pub fn kind(&self) -> Kind {
        match self.body {
            Body::Kernel(..) | Body::Scalar(_) => Kind::Scalar,
            Body::Aggregate(_) => Kind::Aggregate,
            Body::Window(_) => Kind::Window,
            Body::Generator(_) => Kind::Generator,
        }
    }

    /// Binds a scalar function. A deterministic call on constants gives a constant.
    pub fn bind(&'static self, args: Vec<Typed>, environment: &Environment) -> Result<Typed> {
        let constant = args.iter().all(|arg| arg.constant().is_some());
        let call = || Call::checked(self, args, environment);
        let bound = match &self.body {
            Body::Kernel(returns, kernel) => call()?.kernel(returns.clone(), *kernel),
            Body::Scalar(bind) => bind(call()?),
            _ => return Err(self.misplaced()),
        };
        let folded =
            bound.and_then(|bound| if constant && !bound.expr.is_volatile() { bound.folded() } else { Ok(bound) });
        folded.map_err(|error| self.while_compiling(error))
    }

    /// Gives an `Expr::AggregateFunction`. `count(*)` has no arguments.
    pub fn bind_aggregate(&'static self, args: Vec<Typed>, distinct: bool, environment: &Environment) -> Result<Typed> {
        let Body::Aggregate(bind) = self.body else { return Err(self.misplaced()) };
        Ok(bind(self.aggregate_call(args, distinct, environment)?)?.grouped(distinct))
    }

    /// Binds a window function or an aggregate, and gives an `Expr::WindowFunction`.
    pub fn bind_window(&'static self, args: Vec<Typed>, over: Over, environment: &Environment) -> Result<Typed> {
        match self.body {
            Body::Window(bind) => bind(Call::checked(self, args, environment)?, over),
            Body::Aggregate(bind) => bind(self.aggregate_call(args, over.distinct, environment)?)?.windowed(over),
            _ => Err(Error::numbered(10247, format!("{} is not an aggregate or a window function", self.name()))),
        }
    }

    pub fn bind_generator(
        &'static self,
        args: Vec<Typed>,
        environment: &Environment,
        share: Share,
    ) -> Result<Vec<GeneratedColumn>> {
        let Body::Generator(bind) = self.body else {
            return Err(Error::semantic(format!("{} is not a table-generating function", self.name())));
        };
        bind(Call::checked(self, args.into_iter().map(&mut *share).collect(), environment)?, share)
    }

    /// How a call is written under `name`, as in `substr(text, start[, length])`.
    pub fn usage(&self, name: &str) -> String {
        self.signature.usage(name)
    }

    fn aggregate_call<'a>(
        &'static self,
        args: Vec<Typed>,
        distinct: bool,
        environment: &'a Environment,
    ) -> Result<Call<'a>> {
        let call = Call::checked(self, args, environment)?;
        if distinct && call.args.is_empty() { Err(call.wrong_count()) } else { Ok(call) }
    }

    fn misplaced(&self) -> Error {
        let name = self.name();
        match self.kind() {
            Kind::Scalar => Error::semantic(format!("{name} is not an aggregate function")),
            Kind::Aggregate => Error::numbered(10128, format!("Not yet supported place for UDAF '{name}'")),
            Kind::Window => Error::numbered(10247, format!("Missing over clause for function : {name}")),
            Kind::Generator => {
                Error::numbered(10081, "UDTF's are not supported outside the SELECT clause, nor nested in expressions")
                    .hint(format!("Use LATERAL VIEW {name}(…)."))
            }
        }
    }

    /// Hive reports a failure on constants as wrong arguments, since it meets it while compiling.
    fn while_compiling(&self, error: Error) -> Error {
        if error.kind() != ErrorKind::Execution(None) {
            return error;
        }
        let wrong = Error::numbered(10014, format!("Wrong arguments for {}: {error}", self.name()));
        error.fix().into_iter().fold(wrong, Error::hint)
    }
}
