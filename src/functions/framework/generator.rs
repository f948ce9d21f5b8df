//! What a table-generating function binds to.

use datafusion_expr::Expr;

use crate::functions::Typed;
use crate::types::Column;

/// Has a value computed once, ahead of the arrays that read it, and gives what then stands for it.
pub type Share<'a> = &'a mut dyn FnMut(Typed) -> Typed;

/// A generator is a set of arrays that are unnested side by side: in each row they have the same length, and element
/// `i` of each makes output row `i`. NULL counts as empty.
#[derive(Clone, Debug)]
pub struct GeneratedColumn {
    /// The name that the column has without an alias, and the type of the array's elements.
    pub column: Column,
    pub array: Expr,
}
