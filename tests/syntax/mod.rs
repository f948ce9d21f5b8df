//! The splitter, the lexer and the parser, through the library.

mod errors;
mod expressions;
mod properties;
mod splitting;
mod statements;

use hivesh::syntax::ast::{Expr, ExprKind, Literal};

/// Shows a tree's structure, with an operator before its operands: `(+ a (* b c))`.
fn outline(expr: &Expr) -> String {
    let head = match &expr.kind {
        ExprKind::Name(name) => return name.to_string(),
        ExprKind::Literal(Literal::Number(text, _)) => return text.clone(),
        ExprKind::Literal(Literal::String(text)) => return format!("{text:?}"),
        ExprKind::Literal(other) => return format!("{other:?}"),
        ExprKind::Field { field, .. } => format!(".{field}"),
        ExprKind::Unary { operator, .. } => operator.name().to_owned(),
        ExprKind::Binary { operator, .. } => operator.name().to_owned(),
        ExprKind::Cast { data_type, .. } => data_type.to_string(),
        ExprKind::Interval { unit, .. } => format!("{unit:?}"),
        ExprKind::Call(call) => call.name.to_string(),
        other => format!("{other:?}").chars().take_while(char::is_ascii_alphabetic).collect::<String>().to_lowercase(),
    };
    let operands: String = expr.children().into_iter().map(|child| format!(" {}", outline(child))).collect();
    format!("({head}{operands})")
}

/// Runs `test` with the stack that the shell gives a statement.
fn with_large_stack(test: impl FnOnce() + Send + 'static) {
    std::thread::Builder::new().stack_size(256 << 20).spawn(test).unwrap().join().unwrap();
}
